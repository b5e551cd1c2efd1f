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
    input integer NOT NULL,      -- which of the index's tables it is in, from 0
    key text[] NOT NULL          -- the values of that table's identity
);

-- What the daemon is waiting for. The one row is replaced within its page, which works on a full disk.
CREATE TABLE pgrank.waits (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    by_name jsonb NOT NULL,      -- a reason for each consumer that has one
    for_all text,                -- why the daemon can do nothing at all
    noted timestamptz NOT NULL   -- the daemon renews this every few seconds while there is a reason
) WITH (fillfactor = 10);

-- The versions that have left service, whose objects stay until no transaction that could use them is open.
CREATE TABLE pgrank.retired (
    index_name text COLLATE "C",
    number integer,              -- zero for an index that was dropped, of which only the name is left
    since timestamptz NOT NULL DEFAULT clock_timestamp(),
    transactions text[],         -- those that were open soon afterwards; NULL until somebody has looked
    PRIMARY KEY (index_name, number)
);

-- How far the entries of an index on a query are. The position in pgrank.positions is that of its copies.
CREATE TABLE pgrank.recomputations (
    name text COLLATE "C" PRIMARY KEY REFERENCES pgrank.consumers ON DELETE CASCADE,
    clock timestamptz,           -- what now() is for the entries; NULL if the query does not use it
    recomputed_at timestamptz,   -- when the whole query last ran, by the target's clock
    owed boolean NOT NULL DEFAULT false,  -- the entries are behind the copies, at the next three
    lsn pg_lsn,
    position text,               -- as pgrank.status shows it
    current_as_of timestamptz
) WITH (fillfactor = 10);
