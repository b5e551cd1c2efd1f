-- Counts a write to the node `n`.
-- Needs in scope: nothing
-- Needs in SQL: the SET list of an UPDATE of n
writes = (n.writes + 1) % 8, generation = n.generation + n.writes / 7
