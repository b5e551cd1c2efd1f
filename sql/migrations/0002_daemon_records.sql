-- These are tables of their own because readers lock pgrank.consumers and pgrank.positions, so that
-- altering either would wait for a long report or for a call of pgrank.sync.

-- The consumers that version 2 or later has filled, or has compared with their tables. Version 1 could
-- store wrong rows unnoticed, so the daemon compares each of the others once.
CREATE TABLE pgrank.verified (
    name text COLLATE "C" PRIMARY KEY REFERENCES pgrank.consumers ON DELETE CASCADE
);

-- The source row that made an index fail, where one row did. No grant covers this table.
CREATE TABLE pgrank.failing_rows (
    name text COLLATE "C" PRIMARY KEY REFERENCES pgrank.consumers ON DELETE CASCADE,
    key text[] NOT NULL          -- the values of the layout's identity
);

-- What the daemon is waiting for. The one row is replaced within its page, which works on a full disk.
CREATE TABLE pgrank.waits (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    by_name jsonb NOT NULL,      -- a reason for each consumer that has one
    for_all text,                -- why the daemon can do nothing at all
    noted timestamptz NOT NULL   -- the daemon renews this every few seconds while there is a reason
) WITH (fillfactor = 10);
