-- Player 0 has $1 games, numbered from 1. A thousand more players have $2 each, numbered down from -1.
INSERT INTO games (id, player, points)
SELECT id, CASE WHEN id > 0 THEN 0 ELSE 1 + (-1 - id) / $2 END, abs(hashint8extended(id, $3) % $1::bigint)
FROM generate_series(-1000 * $2::bigint, $1::bigint) id
WHERE id <> 0
