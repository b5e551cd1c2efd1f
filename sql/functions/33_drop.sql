-- Dropping an index, inside the caller's transaction.

CREATE OR REPLACE FUNCTION pgrank.drop_index(name text, if_exists boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
<<dropping>>
DECLARE
    index_name text := pgrank.take_up(name, coalesce(if_exists, false));
    streamed boolean;
    others text;
BEGIN
    IF index_name IS NULL THEN
        RETURN;
    END IF;
    PERFORM pgrank.lock_versions(index_name);
    WITH dropped AS (DELETE FROM pgrank.indexes i WHERE pgrank.public_name(i.name) = index_name RETURNING i.capture)
    SELECT bool_or(capture = 'wal') INTO streamed FROM dropped;
    DELETE FROM pgrank.retired r WHERE r.index_name = dropping.index_name;
    INSERT INTO pgrank.retired (index_name, number) VALUES (index_name, 0);
    PERFORM pgrank.drop_objects(index_name);
    BEGIN
        EXECUTE format('DROP SCHEMA IF EXISTS %I', index_name);
    EXCEPTION WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS others = PG_EXCEPTION_DETAIL;
        PERFORM pgrank.refuse_dependents(index_name, others);
    END;
    IF streamed THEN
        PERFORM pgrank.warn_of_unread_slot();
    END IF;
END
$$;

-- Warns if the slot is left with nothing to stream to, and with no daemon to move it on. SQL cannot drop
-- the slot: it may be on another server, and a rollback would not bring it back.
CREATE OR REPLACE FUNCTION pgrank.warn_of_unread_slot() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own CONSTANT pgrank.installation := (SELECT i FROM pgrank.installation i);
    -- A separate source's slots cannot be seen from here, but it has none until it has been followed.
    may_retain CONSTANT boolean := CASE
        WHEN own.target_is_source THEN EXISTS (
            SELECT FROM pg_replication_slots s WHERE (s.slot_name, s.database) = (own.slot, current_database()) AND s.wal_status <> 'lost')
        ELSE own.source IS NOT NULL END;
BEGIN
    IF NOT may_retain OR EXISTS (SELECT FROM pgrank.consumers c WHERE c.capture = 'wal') OR EXISTS (
        -- The daemon's lock is only looked at: to try it would keep a daemon from starting.
        SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
        WHERE (l.locktype, l.classid, l.objid, l.objsubid) = ('advisory', hashtext('pgrank daemon')::oid, 0, 2)
          AND l.granted AND d.datname = current_database())
    THEN
        RETURN;
    END IF;
    RAISE WARNING 'no streamed index or cache is left and no daemon is running, so replication slot "%" retains WAL on the source%',
        own.slot, CASE WHEN own.target_is_source THEN '' ELSE ', unless it has been dropped' END
        USING HINT = 'Once this has committed, run "replicator slot drop --yes", or start "replicator run".';
END
$$;
