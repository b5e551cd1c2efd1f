-- $1 players. Scores depend only on the seed $2, and are spread so that most are in a small tie.
INSERT INTO players (id, name, score)
SELECT id, 'player ' || id, abs(hashint8extended(id, $2) % $1::bigint)
FROM generate_series(1, $1::bigint) id
