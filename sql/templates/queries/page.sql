-- The first $2 rows after the key $1, without those that come after the key $3 if there is one.
SELECT e.*
FROM (SELECT k.* FROM (SELECT $1::jsonb AS key) given, LATERAL {{> given_key}} k) after,
     (SELECT k.* FROM (SELECT $3::jsonb AS key) given, LATERAL {{> given_key}} k) through,
LATERAL (SELECT * FROM ({{> rows_after}} LIMIT $2::integer) e WHERE $3::jsonb IS NULL OR {{e.identity <= through}} OFFSET 0) e
