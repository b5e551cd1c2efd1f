-- What the daemon calls to write source rows.

{{#input}}
-- Applies one batch. `so_far` is the number of changes in the transaction, these included. A few are
-- counted at once. More are left to _settle, since a recount may yet turn out to be cheaper.
CREATE OR REPLACE FUNCTION {{schema}}._apply(changes text[], so_far bigint) RETURNS void
LANGUAGE plpgsql {{> writer}} AS $body$
#variable_conflict use_column
DECLARE
    few CONSTANT bigint := 1000;
    counted boolean := NOT EXISTS (SELECT FROM {{schema}}._unsettled u WHERE u.moves IS NULL);
    moves {{input_move}}[];
    missing bigint;
BEGIN
    -- Counting a change costs about as much as recounting an eighth of a page of rows. The moves must fit in one array.
    IF counted AND so_far > few AND (so_far > few + 8 * pg_relation_size({{input_name}}) / 8192
                                     OR (SELECT sum(pg_column_size(u.moves)) FROM {{schema}}._unsettled u) > 2 ^ 27) THEN
        PERFORM {{schema}}._uncount();
        counted := false;
    END IF;

    WITH change AS MATERIALIZED (
        SELECT held.ctid AS tid, c.adds, held.ordered AS was_ordered, v.*, {{#derives}}d.*{{/derives}}{{^derives}}c.adds AS ordered{{/derives}},
               {{#watched}}held.{{column}} AS held_{{column}}, {{/watched}}
               NOT (c.retracts AND c.adds) OR record_image_ne(
                   ROW({{#held}}held.{{column}}::{{base_type}}, {{/held}}{{#derived}}held.{{column}}::{{base_type}}, {{/derived}}held.ordered),
                   ROW({{#held}}v.{{column}}::{{base_type}}, {{/held}}{{#derived}}d.{{column}}::{{base_type}}, {{/derived}}
                       {{#derives}}d.ordered{{/derives}}{{^derives}}true{{/derives}})) AS differs,
               -- A poll cannot tell an insert from an update.
               {{^polled}}c.retracts AND held.ctid IS NULL OR {{/polled}}c.carried IS NOT NULL AND origin.keyed IS NULL AS lost
        FROM unnest(changes::{{schema}}._change[]) c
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
    INTO moves, missing;

    IF missing > 0 THEN
        RAISE EXCEPTION '% changed rows are not in the side tables', missing USING ERRCODE = 'data_corrupted';
    ELSIF cardinality(moves) > 0 AND so_far > few THEN
        INSERT INTO {{schema}}._unsettled VALUES (moves);
    ELSIF cardinality(moves) > 0 THEN
        PERFORM {{> pass_on}};
    END IF;
END
$body$;

-- Adds rows to a table that _begin_refill found empty, where there is nothing to look up or to count.
CREATE OR REPLACE FUNCTION {{schema}}._load(changes text[]) RETURNS void
LANGUAGE sql {{> writer}} AS $body$
    WITH new_rows AS (SELECT * FROM unnest(changes::{{schema}}._change[]))
    {{> insert_rows}}
$body$;

-- Removes every row. TRUNCATE would wait for readers and empty their snapshots.
CREATE OR REPLACE FUNCTION {{schema}}._clear() RETURNS void
LANGUAGE sql AS $body$
    SELECT {{schema}}._uncount();
    DELETE FROM {{table}};
$body$;
{{/input}}
