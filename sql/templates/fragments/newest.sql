-- Ends a look-up of one node, so that it starts from the node's latest versions.
-- Needs in scope: slotted
-- Needs in SQL: n, the node
{{#slotted}}ORDER BY n.generation DESC LIMIT 1{{/slotted}}
