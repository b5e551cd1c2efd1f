-- The identity in `given`, a JSON array of its values' text. They are read once, and not for each row.
-- Needs in scope: identity
-- Needs in SQL: given, with the jsonb column key
(SELECT {{#identity , }}(given.key ->> ({{n}} - 1))::{{base_type}} AS {{column}}{{/identity}} OFFSET 0)
