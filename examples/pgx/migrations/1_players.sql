CREATE TABLE players (
    id integer PRIMARY KEY,
    name text NOT NULL,
    score integer NOT NULL,
    banned boolean NOT NULL DEFAULT false
);
