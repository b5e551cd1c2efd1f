-- Derives afresh some groups that come after `after`. Returns the last of them, and those whose entries differ.
-- Needs in scope: aggregates, by_group, columns, counters, generated, grouping, held, identity, input, key, own, recomputed, results, shifted, table, watched
-- Needs in SQL: after, a _shift; after_text, its text or NULL; counted, a boolean
WITH page AS MATERIALIZED (
    SELECT DISTINCT * FROM (
        SELECT * FROM ({{#input}}{{> groups_after}}{{/input}} UNION ALL {{> groups_after}}) e ORDER BY {{e.key FORWARD}} LIMIT 10000) e),
shift AS (
    SELECT 1 AS diff, {{#shifted , }}e.{{column}}{{/shifted}}
    FROM page, LATERAL (SELECT * FROM {{own}}input e WHERE e.ordered AND {{e.key = page}} OFFSET 0) e
    UNION ALL
    SELECT 0, {{#shifted , }}{{#in_key}}page.{{column}}{{/in_key}}{{^in_key}}NULL{{/in_key}}{{/shifted}} FROM page),
change AS ({{> group_changes}})
SELECT (SELECT ROW(0, {{#shifted , }}{{#in_key}}page.{{column}}{{/in_key}}{{^in_key}}NULL{{/in_key}}{{/shifted}})::{{own}}shift::text
        FROM page ORDER BY {{page.key BACKWARD}} LIMIT 1),
       coalesce(jsonb_agg(jsonb_build_object(
           'kind', CASE WHEN c.tid IS NULL THEN 'missing' WHEN c.adds THEN 'changed' ELSE 'extra' END,
           'key', ARRAY[{{#key , }}coalesce(c.{{column}}::text COLLATE "C", c.held_{{column}}::text){{/key}}])), '[]')
FROM change c WHERE c.differs
