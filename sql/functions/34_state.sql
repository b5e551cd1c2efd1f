-- The state of an index or a cache, and who may write it.
--
--   pending --> building --> ready <--> stale        any of them --> failed --> ready or pending

-- waiting_for calls no function of ours, since whoever reads the view would need the right to execute it.
-- A daemon holds an advisory lock, which a standby cannot see. Between two tries the daemon holds none.
CREATE OR REPLACE FUNCTION pgrank.define_status() RETURNS void
LANGUAGE sql AS $$
    SELECT pgrank.define_view('pgrank', 'status', $view$
    SELECT listed.*,
           (SELECT CASE WHEN pg_is_in_recovery() OR EXISTS (
                            SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
                            WHERE (l.locktype, l.classid, l.objid, l.objsubid) = ('advisory', hashtext('pgrank daemon')::oid, 0, 2) AND l.granted)
                        THEN coalesce(w.by_name ->> listed.name, w.for_all)
                        ELSE coalesce(w.for_all, 'a daemon: no daemon is running, so start "replicator run"') END
            FROM (SELECT) always LEFT JOIN pgrank.waits w ON w.noted > statement_timestamp() - interval '10 seconds') AS waiting_for
    FROM (SELECT i.name, i.kind, i.source_table, i.capture, i.state,
                 coalesce(p.poll ->> 'position', p.lsn::text) AS position, p.current_as_of, i.error
          FROM pgrank.consumers i JOIN pgrank.positions p USING (name)
          UNION ALL
          SELECT name, 'index', source_table, capture, 'pending', NULL, NULL, NULL FROM pgrank.restored) listed
    $view$);

    SELECT pgrank.define_view('pgrank', 'offsets', 'SELECT name, source_table, capture, position FROM pgrank.status');
$$;

-- An upgrade replaces the views as its last step, so that their readers do not wait while it renders the indexes.
SELECT pgrank.define_status() WHERE to_regclass('pgrank.status') IS NULL;

-- True, or an error if the index has no whole answer, or if a link would read that as the types it used to have.
CREATE OR REPLACE FUNCTION pgrank.require_answer(index_name text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shapes CONSTANT text := current_setting('pgrank.link_shapes', true);
    known record;
BEGIN
    IF shapes <> '' THEN
        IF (strpos(shapes, pgrank.link_shape(index_name)) > 0) IS NOT TRUE THEN
            RAISE EXCEPTION 'rank index "%" has changed or gone since it was linked', index_name
                USING ERRCODE = 'object_not_in_prerequisite_state', HINT = format('Run "replicator link %I" again.', index_name);
        END IF;
    END IF;
    SELECT i.state, i.error INTO known FROM pgrank.indexes i WHERE i.name = index_name;
    IF known.state IN ('ready', 'stale') THEN
        RETURN true;
    ELSIF known.state = 'failed' THEN
        RAISE EXCEPTION 'rank index "%" has failed: %', index_name, known.error
            USING ERRCODE = 'object_not_in_prerequisite_state',
                  HINT = format('Remove the cause. The daemon tries again by itself, and at once after "replicator index rebuild %I".', index_name);
    END IF;
    RAISE EXCEPTION 'rank index "%" is not built yet', index_name
        USING ERRCODE = 'object_not_in_prerequisite_state',
              HINT = '"replicator run" builds it. The view pgrank.status shows its state.';
END
$$;

DO $$
BEGIN
    ALTER DOMAIN pgrank.answering ADD CONSTRAINT answers CHECK (pgrank.require_answer(VALUE));
EXCEPTION WHEN duplicate_object THEN
    NULL;
END
$$;

-- Takes a consumer from its writer, once that writer's open transaction has ended, and has it
-- repaired or failed. With a writer given, does nothing unless that one still has it.
CREATE OR REPLACE FUNCTION pgrank.demote(consumer text, writer uuid, failed boolean, reason text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE pgrank.positions p SET writer = NULL
    WHERE p.name = consumer AND (demote.writer IS NULL OR p.writer = demote.writer);
    IF FOUND THEN
        UPDATE pgrank.consumers i
        SET state = CASE WHEN failed THEN 'failed' WHEN i.state IN ('ready', 'stale') THEN 'stale' ELSE 'pending' END,
            error = CASE WHEN failed OR i.state IN ('ready', 'stale') THEN reason END
        WHERE i.name = consumer;
    END IF;
    RETURN FOUND;
END
$$;
