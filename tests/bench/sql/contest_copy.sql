-- Copies the columns that the query uses, and indexes them by their keys and by what it joins and filters on.
CREATE SCHEMA copy;
CREATE TABLE copy.users AS SELECT id, name FROM users;
CREATE TABLE copy.bans AS SELECT user_id FROM bans;
CREATE TABLE copy.tasks AS SELECT id, value FROM tasks;
CREATE TABLE copy.solves AS SELECT id, user_id, task_id, at FROM solves;
CREATE TABLE copy.awards AS SELECT id, user_id, points FROM awards;
CREATE UNIQUE INDEX ON copy.users (id);
CREATE UNIQUE INDEX ON copy.bans (user_id);
CREATE UNIQUE INDEX ON copy.tasks (id);
CREATE UNIQUE INDEX ON copy.solves (id);
CREATE INDEX ON copy.solves (user_id);
CREATE INDEX ON copy.solves (task_id);
CREATE INDEX ON copy.solves (at);
CREATE UNIQUE INDEX ON copy.awards (id);
CREATE INDEX ON copy.awards (user_id);
