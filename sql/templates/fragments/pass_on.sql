-- Tells the next stage of the input's `moves`.
-- Needs in scope: fn, grouped
-- Needs in SQL: moves, an array of the input's moves
{{fn}}{{#grouped}}regroup(moves, true){{/grouped}}{{^grouped}}count_moves(moves){{/grouped}}
