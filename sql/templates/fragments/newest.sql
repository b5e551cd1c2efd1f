-- Ends a look-up of one node, so that it starts from the node's latest versions. Its caller stops at the first row.
-- Needs in scope: slotted
-- Needs in SQL: n, the node
{{#slotted}}ORDER BY n.generation DESC{{/slotted}}
