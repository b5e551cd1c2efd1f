-- Which of the children of `n` the climb has come from.
-- Needs in scope: slotted
-- Needs in SQL: n, a node; cut, as in climb
{{#slotted}}cut.slot{{/slotted}}{{^slotted}}array_position(n.children, cut.id){{/slotted}}
