-- The partition's entries from `cut` on, in order, for the kind of cut in scope. It reads only as
-- far as its caller does. A column that is fetched and not used would cost the plan a node.
-- Needs in scope: at_start, at_value, fetched, in_tie, order, own, partition, sort, tie, value
-- Needs in SQL: cut, a _bucket
{{#at_start}}
(SELECT {{fetched}} FROM {{own}}entry e WHERE e.ordered AND {{e.partition = cut}} ORDER BY {{e.sort FORWARD}})
{{/at_start}}
{{#at_value}}{{#rungs e.order >= cut}}
(SELECT {{fetched}} FROM {{own}}entry e WHERE e.ordered AND {{e.partition = cut}} AND {{rung}} ORDER BY {{e.sort FORWARD}})
{{/rungs}}{{/at_value}}
{{#in_tie}}{{#rungs e.tie >= cut}}
(SELECT {{fetched}} FROM {{own}}entry e WHERE e.ordered AND {{e.value = cut}} AND {{rung}} ORDER BY {{e.sort FORWARD}})
{{/rungs}} UNION ALL {{#rungs e.order > cut}}
(SELECT {{fetched}} FROM {{own}}entry e WHERE e.ordered AND {{e.partition = cut}} AND {{rung}} ORDER BY {{e.sort FORWARD}})
{{/rungs}}{{/in_tie}}
