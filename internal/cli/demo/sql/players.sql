CREATE TABLE players (
    id bigint PRIMARY KEY,
    name text NOT NULL,
    score bigint NOT NULL
) WITH (fillfactor = 90);
