-- The bucket that holds `probe`, whose tie is a long one.
-- Needs in scope: own, tie, value
-- Needs in SQL: probe, with the sorted columns
{{#rungs b.tie <= probe}}
(SELECT b.* FROM {{own}}bucket b
 WHERE b.kind = 2 AND {{b.value = probe}} AND {{rung}} ORDER BY {{b.tie BACKWARD}})
{{/rungs}}
UNION ALL
(SELECT b.* FROM {{own}}bucket b WHERE b.kind = 1 AND {{b.value = probe}})
LIMIT 1
