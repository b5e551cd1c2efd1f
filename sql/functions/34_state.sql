-- The state of an index or a cache, and who may write it.
--
--   pending --> building --> ready <--> stale        any of them --> failed --> ready or pending

-- waiting_for calls no function of ours, since whoever reads the view would need the right to execute it.
-- While a query's recomputation is owed, the position and its time are those of the entries.
-- A daemon holds an advisory lock, which a standby cannot see. Between two tries the daemon holds none.
CREATE OR REPLACE FUNCTION pgrank.define_status() RETURNS void
LANGUAGE sql AS $$
    -- A reader locks offsets, status and unrecorded in this order, and would deadlock with any other.
    SELECT pgrank.lock_view(to_regclass('pgrank.offsets'));

    SELECT pgrank.define_view('pgrank', 'status', $view$
    SELECT name, kind, source_table, capture, state, position, current_as_of, error,
           (SELECT CASE WHEN pg_is_in_recovery() OR EXISTS (
                            SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
                            WHERE (l.locktype, l.classid, l.objid, l.objsubid) = ('advisory', hashtext('pgrank daemon')::oid, 0, 2) AND l.granted)
                        THEN coalesce(w.by_name ->> listed.name, w.for_all)
                        ELSE coalesce(w.for_all, 'a daemon: no daemon is running, so start "replicator run"') END
            FROM (SELECT) always LEFT JOIN pgrank.waits w ON w.noted > statement_timestamp() - interval '10 seconds') AS waiting_for,
           replacement, replacement_error, clock, source_tables
    FROM (SELECT CASE i.kind WHEN 'index' THEN regexp_replace(i.name, '^pg_.{8}_', '') ELSE i.name END AS name, i.kind,
                 coalesce(i.layout -> 'table_names' ->> 0, i.source_table) AS source_table, i.capture, i.state,
                 CASE WHEN q.owed THEN q.position ELSE coalesce(p.poll ->> 'position', p.lsn::text) END AS position,
                 CASE WHEN q.owed THEN q.current_as_of ELSE p.current_as_of END AS current_as_of, i.error,
                 replace(r.state, 'stale', 'building') AS replacement, CASE r.state WHEN 'failed' THEN r.error END AS replacement_error, q.clock,
                 ARRAY(SELECT jsonb_array_elements_text(coalesce(
                     i.layout -> 'table_names', nullif(jsonb_path_query_array(i.layout, '$.inputs[*].table'), '[]'), jsonb_build_array(i.source_table)))) AS source_tables
          FROM pgrank.consumers i JOIN pgrank.positions p USING (name) LEFT JOIN pgrank.recomputations q USING (name)
          LEFT JOIN pgrank.consumers r ON r.name ^@ 'pg_' AND r.layout #>> '{version, replaces}' = i.name
          WHERE i.layout #> '{version, replaces}' IS NULL
          UNION ALL
          SELECT name, 'index', source_table, capture, 'pending', NULL, NULL, NULL, NULL, NULL, NULL, ARRAY[source_table] FROM pgrank.unrecorded) listed
    $view$);

    SELECT pgrank.define_view('pgrank', 'offsets', $view$
    SELECT s.name, t.source_table, s.capture, coalesce(
               (SELECT p.poll #>> ARRAY['Others', (t.n - 2)::text, 'position']
                FROM pgrank.consumers i JOIN pgrank.positions p USING (name)
                WHERE t.n > 1 AND regexp_replace(i.name, '^pg_.{8}_', '') = s.name AND i.layout #> '{version, replaces}' IS NULL),
               s.position) AS position
    FROM pgrank.status s, unnest(s.source_tables) WITH ORDINALITY t (source_table, n)
    $view$);

    SELECT pgrank.define_unrecorded();
$$;

-- An upgrade replaces the views as its last step, so that their readers do not wait while it renders the indexes.
SELECT pgrank.define_status() WHERE to_regclass('pgrank.status') IS NULL;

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
