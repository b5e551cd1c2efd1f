-- Tells the next stage of the input's `moves`.
{{schema}}.{{#grouped}}_regroup(moves, true){{/grouped}}{{^grouped}}_count_moves(moves){{/grouped}}
