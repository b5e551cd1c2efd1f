-- One round: $2 of the $1 players score, so does the watched player $3, and one of the leaders wins or loses.
WITH results (id, points) AS (
    SELECT 1 + floor(random() * $1::bigint)::bigint, 1 + 50 * random() FROM generate_series(1, $2::integer)
    UNION ALL
    SELECT $3::bigint, 2 * random()
    UNION ALL
    (SELECT id, 600 * random() - 280 FROM board.top(15) OFFSET floor(15 * random()) LIMIT 1)
), unlocked AS (
    -- A visitor may be holding rows in psql.
    SELECT id, points FROM results JOIN players USING (id) FOR UPDATE OF players SKIP LOCKED
)
UPDATE players SET score = score + unlocked.points FROM unlocked WHERE players.id = unlocked.id
