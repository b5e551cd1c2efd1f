-- Ends a statement whose first part is `change`: writes the table in scope, and returns what the
-- next stage must hear of. All its parts see the table as it was before.
-- Needs in scope: columns, feeds_groups, own, sort, table, watched
-- Needs in SQL: change, a WITH query with tid, adds, differs, ordered, was_ordered, the table's columns and held_ ones; counted, a boolean
deleted AS (
    DELETE FROM {{table}} e
    WHERE e.ctid = ANY (ARRAY(SELECT c.tid FROM change c WHERE NOT c.adds))
    RETURNING 1),
-- Most of an application's updates are to columns that the index does not hold.
updated AS (
    UPDATE {{table}} e SET {{#columns}}{{column}} = c.{{column}}, {{/columns}}ordered = c.ordered
    FROM change c
    WHERE c.adds AND c.differs AND e.ctid = c.tid),
-- The deletes go first, since keys that print differently, as 1.0 and 1.00 do, may be equal.
inserted AS (
    INSERT INTO {{table}} ({{#columns}}{{column}}, {{/columns}}ordered)
    SELECT {{#columns}}c.{{column}}, {{/columns}}c.ordered FROM change c
    WHERE c.adds AND c.tid IS NULL AND (SELECT count(*) FROM deleted) >= 0)
SELECT ARRAY(
    SELECT ROW(m.diff, {{#watched , }}m.{{column}}{{/watched}})::{{own}}{{#feeds_groups}}shift{{/feeds_groups}}{{^feeds_groups}}move{{/feeds_groups}}
    FROM change c,
         LATERAL (SELECT {{#watched , }}c.held_{{column}} AS {{column}}{{/watched}}) held,
         LATERAL (SELECT -1 AS diff, {{#watched , }}held.{{column}}::{{base_type}}{{/watched}} WHERE c.was_ordered
                  UNION ALL
                  SELECT 1, {{#watched , }}c.{{column}}::{{base_type}}{{/watched}} WHERE c.ordered) m
    WHERE counted AND c.differs {{^feeds_groups}}AND (c.was_ordered AND c.ordered AND {{held.sort = c}}) IS NOT TRUE{{/feeds_groups}})
