-- Tells the next stage of the input's `moves`.
-- Needs in scope: grouped, schema
-- Needs in SQL: moves, an array of the input's moves
{{schema}}.{{#grouped}}_regroup(moves, true){{/grouped}}{{^grouped}}_count_moves(moves){{/grouped}}
