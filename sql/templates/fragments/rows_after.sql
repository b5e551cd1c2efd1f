-- The rows that follow `after`, whose JSON is $1, in the order of their identity. NULL is before them all.
-- Needs in scope: computed, derived, derives, fn, generated, held, identity, own, relation, stored, user_functions, where
-- Needs in SQL: after, with the identity's columns; $1, its JSON or NULL
(SELECT e.* FROM {{> side}} e WHERE $1::jsonb IS NULL ORDER BY {{e.identity FORWARD}})
UNION ALL {{#rungs e.identity > after}}
(SELECT e.* FROM {{> side}} e WHERE $1::jsonb IS NOT NULL AND {{rung}} ORDER BY {{e.identity FORWARD}})
{{/rungs}}
