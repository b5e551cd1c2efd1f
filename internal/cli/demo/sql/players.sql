CREATE TABLE players (
    id bigint PRIMARY KEY,
    name text NOT NULL,
    score bigint NOT NULL
) WITH (fillfactor = 90);

CREATE TABLE teams (id bigint PRIMARY KEY, name text NOT NULL);
CREATE TABLE members (player_id bigint PRIMARY KEY, team_id bigint NOT NULL);
INSERT INTO teams SELECT id, ('{north,east,south,west}'::text[])[1 + id % 4] || '-' || id / 4 FROM generate_series(1, 100) id;
INSERT INTO members SELECT id, 1 + id % 100 FROM generate_series(1, 5000) id;
