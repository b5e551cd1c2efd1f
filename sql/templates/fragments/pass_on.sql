-- Tells the next stage of the input's `moves`.
-- Needs in scope: grouped, own
-- Needs in SQL: moves, an array of the input's moves
{{own}}{{#grouped}}regroup(moves, true){{/grouped}}{{^grouped}}count_moves(moves){{/grouped}}
