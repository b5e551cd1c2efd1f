-- The rows that have the keys in the JSON array $1, each after its key's place there, from 0.
SELECT given.place - 1, e.*
FROM jsonb_array_elements($1::jsonb) WITH ORDINALITY given (key, place),
LATERAL {{> given_key}} k,
LATERAL (SELECT * FROM {{> side}} e WHERE {{e.identity = k}} LIMIT 1) e
