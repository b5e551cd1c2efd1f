-- The last bucket whose order values do not come after `probe`'s. It holds `probe`, unless its cut
-- is inside `probe`'s own tie.
{{#rungs b.order <= probe}}
(SELECT b.* FROM {{schema}}._bucket b
 WHERE b.kind > 0 AND {{b.partition = probe}} AND {{rung}}
 ORDER BY {{b.value BACKWARD}}, b.kind DESC, {{b.tie BACKWARD}})
{{/rungs}}
UNION ALL {{> first_cut}}
LIMIT 1
