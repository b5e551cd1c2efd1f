-- Five tables, with 20 events for each user. Nine events in ten are solves, and a tenth of those are outside the window.
CREATE PROCEDURE fill_contest(events bigint, seed bigint) LANGUAGE plpgsql AS $$
DECLARE
    users CONSTANT bigint := events / 20;
BEGIN
    CREATE TABLE users (id bigint NOT NULL, name text NOT NULL, country integer NOT NULL);
    CREATE TABLE bans (user_id bigint NOT NULL, reason text);
    CREATE TABLE tasks (id bigint NOT NULL, title text NOT NULL, value integer NOT NULL);
    CREATE TABLE solves (id bigint GENERATED ALWAYS AS IDENTITY, user_id bigint NOT NULL, task_id bigint NOT NULL, at timestamptz NOT NULL);
    CREATE TABLE awards (id bigint GENERATED ALWAYS AS IDENTITY, user_id bigint NOT NULL, points integer NOT NULL);

    INSERT INTO users SELECT id, 'user ' || id, id % 200 FROM generate_series(1, users) id;
    INSERT INTO bans SELECT id, 'cheating' FROM generate_series(100, users, 100) id;
    INSERT INTO tasks SELECT id, 'task ' || id, 1 + abs(hashint8extended(id, seed) % 500) FROM generate_series(1::bigint, 1000) id;
    INSERT INTO solves (user_id, task_id, at)
    SELECT 1 + abs(hashint8extended(n, seed) % users), 1 + abs(hashint8extended(n, seed + 1) % 1000),
           now() - interval '1 day' * (CASE WHEN n <= events * 0.09 THEN 60 ELSE 25 END - 25.0 * n / events)
    FROM generate_series(1, events * 9 / 10) n;
    INSERT INTO awards (user_id, points)
    SELECT 1 + abs(hashint8extended(n, seed + 2) % users), 1 + n % 50 FROM generate_series(1, events / 10) n;

    ALTER TABLE users ADD PRIMARY KEY (id);
    ALTER TABLE bans ADD PRIMARY KEY (user_id);
    ALTER TABLE tasks ADD PRIMARY KEY (id);
    ALTER TABLE solves ADD PRIMARY KEY (id);
    ALTER TABLE awards ADD PRIMARY KEY (id);
END
$$
