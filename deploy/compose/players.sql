-- The sample data. The image runs this once, when its volume is empty.
CREATE TABLE players (
    id bigint PRIMARY KEY,
    name text NOT NULL,
    country text NOT NULL,
    score bigint NOT NULL
);

-- Most scores are low and tied, as in a real game.
INSERT INTO players
SELECT id, 'player-' || id, ('{BR,DE,IN,JP,KE,US}'::text[])[1 + id % 6], 10000 * random() ^ 3
FROM generate_series(1, 100000) id;

ANALYZE players;
