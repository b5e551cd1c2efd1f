-- Writes `changes` to the input. Returns the moves, and how many changes are to rows that it lacks.
-- Needs in scope: columns, computed, derived, derives, feeds_groups, fn, generated, held, identity, own, polled, sort, table, user_functions, watched, where
-- Needs in SQL: changes, the text of _change rows as an array; counted, a boolean
WITH change AS MATERIALIZED (
    SELECT held.ctid AS tid, c.adds, held.ordered AS was_ordered, v.*, {{#derives}}d.*{{/derives}}{{^derives}}c.adds AS ordered{{/derives}},
           {{#watched}}held.{{column}} AS held_{{column}}, {{/watched}}
           NOT (c.retracts AND c.adds) OR record_image_ne(
               ROW({{#held}}held.{{column}}::{{base_type}}, {{/held}}{{#derived}}held.{{column}}::{{base_type}}, {{/derived}}held.ordered),
               ROW({{#held}}v.{{column}}::{{base_type}}, {{/held}}{{#derived}}d.{{column}}::{{base_type}}, {{/derived}}
                   {{#derives}}d.ordered{{/derives}}{{^derives}}true{{/derives}})) AS differs,
           -- A poll cannot tell an insert from an update.
           {{^polled}}c.retracts AND held.ctid IS NULL OR {{/polled}}c.carried IS NOT NULL AND origin.keyed IS NULL AS lost
    FROM {{> changes}} c
    CROSS JOIN LATERAL (SELECT {{#identity , }}c.origin_{{column}} AS {{column}}{{/identity}}) o
    LEFT JOIN LATERAL (SELECT e.ctid, e.* FROM {{table}} e
                       WHERE c.retracts AND e.keyed AND {{e.identity = c}} LIMIT 1) held ON true
    LEFT JOIN LATERAL (SELECT e.* FROM {{table}} e
                       WHERE c.carried IS NOT NULL AND e.keyed AND {{e.identity = o}} LIMIT 1) origin ON true
    CROSS JOIN LATERAL (
        SELECT {{#held , }}CASE WHEN c.carried[{{n}}] THEN origin.{{column}} ELSE c.{{column}} END AS {{column}}{{/held}}) v
    {{#derives}}
    LEFT JOIN LATERAL (SELECT * FROM ({{> derived}}) d WHERE c.adds OFFSET 0) d ON true
    {{/derives}}),
{{> write_rows}}, (SELECT count(*) FROM change c WHERE c.lost)
