-- The cuts whose order values do not come after `probe`'s, last first. The first of them is that of
-- `probe`'s bucket, unless it is inside `probe`'s own tie. With none, it is the partition's first.
-- Needs in scope: order, own, partition, tie, value
-- Needs in SQL: probe, with the sorted columns
{{#rungs b.order <= probe}}
(SELECT b.* FROM {{own}}bucket b
 WHERE b.kind > 0 AND {{b.partition = probe}} AND {{rung}}
 ORDER BY {{b.value BACKWARD}}, b.kind DESC, {{b.tie BACKWARD}})
{{/rungs}}
