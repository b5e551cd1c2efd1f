DO $$
BEGIN
    -- CREATE EXTENSION makes the schema first, and then forbids IF NOT EXISTS.
    IF to_regnamespace('pgrank') IS NULL THEN
        CREATE SCHEMA pgrank;
    ELSIF EXISTS (SELECT FROM pg_depend WHERE (refclassid, refobjid, deptype) = ('pg_namespace'::regclass, 'pgrank'::regnamespace, 'n')
                                          AND classid <> 'pg_extension'::regclass) THEN
        RAISE EXCEPTION 'the schema pgrank already holds other objects'
            USING ERRCODE = 'duplicate_schema', HINT = 'pgrank needs it to itself. Rename it with ALTER SCHEMA, or use another database as the --target.';
    END IF;
END
$$;
COMMENT ON SCHEMA pgrank IS 'Catalog and functions of pgrank';

-- pgrank.unpack writes its one row, and the templates. No migration may add a row.
CREATE TABLE pgrank.installation (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    version integer NOT NULL,             -- these two are those of the view pgrank.release
    checksum text NOT NULL,               --   when the indexes were last rendered
    -- Names both the slot and the publication. Random, so that installations can share a cluster.
    slot text NOT NULL DEFAULT 'pgrank_' || left(md5(gen_random_uuid()::text), 16),
    source text,                          -- the database that is followed: system identifier and name
    given_publication text,               -- an administrator's, to be read instead and never altered
    target_is_source boolean NOT NULL DEFAULT true
);

CREATE TABLE pgrank.templates (
    name text PRIMARY KEY,
    body text NOT NULL
);

-- What follows a table: the indexes and the caches. Every read of an index looks its state up here,
-- so nothing in this table changes with a batch.
CREATE TABLE pgrank.consumers (
    name text COLLATE "C" PRIMARY KEY,
    kind text NOT NULL DEFAULT 'index' CHECK (kind IN ('index', 'cache')),
    source_table text NOT NULL,  -- qualified and quoted
    capture text NOT NULL,
    definition jsonb NOT NULL,   -- see pgrank.parse_definition and pgrank.define_cache
    layout jsonb NOT NULL,       -- see pgrank.plan_layout and pgrank.plan_cache
    state text NOT NULL DEFAULT 'pending'
        CHECK (state IN ('pending', 'building', 'ready', 'stale', 'failed')),
    error text,                  -- why it is stale or failed
    -- What the entries were read from. When the source stops matching, they need a repair.
    lineage text,                -- system identifier, timeline and database
    table_oid oid NOT NULL,
    partitions oid[] NOT NULL DEFAULT '{}',
    fingerprint text,
    filled_as_of timestamptz     -- the snapshot of the latest build or repair, by the source's clock
);

CREATE VIEW pgrank.indexes AS SELECT * FROM pgrank.consumers WHERE kind = 'index';

CREATE TABLE pgrank.caches (
    name text COLLATE "C" PRIMARY KEY REFERENCES pgrank.consumers ON DELETE CASCADE,
    pattern text,                -- that of the latest fill, or the one given
    given boolean NOT NULL,      -- the user's own, which is never retrained
    generation text              -- of the keys in Redis that the position is for
);

-- One row a consumer, written in the same transaction as the changes that it covers.
CREATE TABLE pgrank.positions (
    name text COLLATE "C" PRIMARY KEY REFERENCES pgrank.consumers ON DELETE CASCADE,
    lsn pg_lsn,                  -- all that committed before it is applied, but for a polled table's deletes
    last_commit pg_lsn,          -- the latest transaction streamed before that, and its time, by which
    last_commit_at timestamptz,  --   a source that has been restored is told from one that has crashed
    poll jsonb,                  -- where the next poll starts; see the package internal/poll
    current_as_of timestamptz,   -- by the source's clock, as the next two are
    reconciled_as_of timestamptz,  -- when the latest comparison that was followed through began
    wanted_as_of timestamptz,    -- somebody waits for a polled index to bring those two up to this
    postponed_as_of timestamptz, -- when the fill of a cache last had to be put off
    writer uuid                  -- who may write; replacing it fences that writer out
) WITH (fillfactor = 10);

-- How far a reconciliation has got, so that it can go on after an interruption. A daemon's is apart
-- from a command's.
CREATE TABLE pgrank.passes (
    name text COLLATE "C" REFERENCES pgrank.consumers ON DELETE CASCADE,
    scheduled boolean,
    progress jsonb NOT NULL,     -- see the package internal/reconcile
    saved timestamptz NOT NULL,
    PRIMARY KEY (name, scheduled)
);

-- A change to the totals of one child of a node.
CREATE TYPE pgrank.delta AS (node bigint, child bigint, entries bigint, ties bigint);

-- The name of an index that answers. Its constraint is added with the function that it calls.
CREATE DOMAIN pgrank.answering AS text;
