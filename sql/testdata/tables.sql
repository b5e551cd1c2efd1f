CREATE TABLE scores (
    id bigint PRIMARY KEY, score integer NOT NULL, team text, bonus numeric, active boolean NOT NULL, updated_at timestamptz NOT NULL
);

-- Each of these is refused under some capture.
CREATE VIEW a_view AS TABLE scores;
CREATE TABLE keyless (id integer);
CREATE TABLE deferred (id integer PRIMARY KEY DEFERRABLE);
CREATE UNLOGGED TABLE not_logged (id integer PRIMARY KEY);
CREATE TABLE inherited (id integer PRIMARY KEY);
CREATE TABLE heir () INHERITS (inherited);
CREATE TABLE generated_key (n integer, id integer GENERATED ALWAYS AS (n + 1) STORED PRIMARY KEY);
CREATE TABLE no_identity (id integer PRIMARY KEY);
ALTER TABLE no_identity REPLICA IDENTITY NOTHING;
CREATE TABLE secured (id integer PRIMARY KEY);
ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE TABLE parted (id integer PRIMARY KEY) PARTITION BY LIST (id);
CREATE TABLE part PARTITION OF parted DEFAULT;
ALTER TABLE part REPLICA IDENTITY NOTHING;
