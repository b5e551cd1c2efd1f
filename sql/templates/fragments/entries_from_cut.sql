-- The partition's entries from `cut` on, in order. It reads only as far as its caller does.
(SELECT e.* FROM {{schema}}._entry e
 WHERE cut.kind = 0 AND e.ordered AND {{e.partition = cut}} ORDER BY {{e.sort FORWARD}})
UNION ALL
(SELECT e.* FROM {{schema}}._entry e
 WHERE cut.kind = 1 AND e.ordered AND {{e.value = cut}} ORDER BY {{e.sort FORWARD}})
UNION ALL {{#rungs e.tie >= cut}}
(SELECT e.* FROM {{schema}}._entry e
 WHERE cut.kind = 2 AND e.ordered AND {{e.value = cut}} AND {{rung}} ORDER BY {{e.sort FORWARD}})
{{/rungs}} UNION ALL {{#rungs e.order > cut}}
(SELECT e.* FROM {{schema}}._entry e
 WHERE cut.kind > 0 AND e.ordered AND {{e.partition = cut}} AND {{rung}} ORDER BY {{e.sort FORWARD}})
{{/rungs}}
