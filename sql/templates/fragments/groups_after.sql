-- The keys of the first 10,000 rows of the table in scope that come after the group `after`, if there is one.
-- Needs in scope: by_group, grouping, key, own, table
-- Needs in SQL: after, a _shift; after_text, its text or NULL
SELECT {{#grouping , }}e.{{column}}{{/grouping}}
FROM ((SELECT e.* FROM {{table}} e WHERE after_text IS NULL AND {{by_group}} ORDER BY {{e.key FORWARD}})
      UNION ALL {{#rungs e.key > after}}
      (SELECT e.* FROM {{table}} e WHERE after_text IS NOT NULL AND {{by_group}} AND {{rung}} ORDER BY {{e.key FORWARD}})
      {{/rungs}}
      LIMIT 10000) e
