-- The tables, and the defining queries. The points sum to zero at every commit.

CREATE SEQUENCE ids;
CREATE TABLE players (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    seat integer,  -- by which the writers find a player; NULL for a receipt, which they never find
    team integer NOT NULL,
    points integer NOT NULL,
    motto text     -- out of line, so that updates do not carry it
);
CREATE INDEX ON players (seat);
ALTER TABLE players ALTER motto SET STORAGE EXTERNAL;

CREATE TABLE teams (id integer PRIMARY KEY, league integer NOT NULL);
INSERT INTO teams SELECT id, id % 3 FROM generate_series(0, 219) id;

-- While a team has a boost, it plays in the next league.
CREATE TABLE boosts (id bigint PRIMARY KEY DEFAULT nextval('ids'), team integer NOT NULL, until timestamptz NOT NULL);

CREATE FUNCTION motto(seat integer) RETURNS text
LANGUAGE sql RETURN CASE WHEN seat % 100 = 0 THEN repeat(md5(seat::text), 80) END;

CREATE PROCEDURE seat_players(seats integer) LANGUAGE sql AS $$
    INSERT INTO players (seat, team, points, motto)
    SELECT seat, seat % 200, side * (seat % 97), motto(seat)
    FROM generate_series(1, seats) seat, unnest('{-1, 1}'::integer[]) side;
$$;

-- All have the columns id, league, points and receipts, so the same questions suit all.
CREATE SCHEMA plain;
CREATE VIEW plain.entries AS
SELECT id, team % 3 AS league, points, points * (seat IS NULL)::integer AS receipts, team, md5(motto) AS digest
FROM players;

CREATE SCHEMA slow;
CREATE VIEW slow.entries AS SELECT id, league, points, receipts FROM plain.entries;

CREATE SCHEMA aggregated;
CREATE VIEW aggregated.entries AS
SELECT team AS id, min(team) % 3 AS league, sum(points) AS points, sum(points) FILTER (WHERE seat IS NULL) AS receipts,
       count(*) AS members, max(points) AS best
FROM players
GROUP BY team;

CREATE SCHEMA joined;
CREATE VIEW joined.entries AS
SELECT t.id, (t.league + EXISTS (SELECT FROM boosts b WHERE b.team = t.id AND b.until > now())::integer) % 3 AS league,
       sum(p.points) AS points, sum(p.points) FILTER (WHERE p.seat IS NULL) AS receipts
FROM teams t JOIN players p ON p.team = t.id
GROUP BY t.id;
