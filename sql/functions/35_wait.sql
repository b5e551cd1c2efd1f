-- Reading your own writes.

-- How far a consumer's answers are. Those of a query stay behind its copies while a recomputation is owed.
CREATE OR REPLACE FUNCTION pgrank.answered_through(p pgrank.positions) RETURNS pg_lsn
LANGUAGE sql STABLE
RETURN coalesce((SELECT coalesce(r.lsn, '0/0') FROM pgrank.recomputations r WHERE r.name = p.name AND r.owed), p.lsn);

-- Sleeps, and meanwhile asks for the recomputations that alone keep the named indexes, or any, from an LSN.
-- The caller's transaction cannot write to the daemon, so it holds a lock that pgrank.is_awaited looks for.
CREATE OR REPLACE FUNCTION pgrank.sleep_for(pause interval, lsn pg_lsn, names text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtext('pgrank awaited'), hashtext(r.name))
    FROM pgrank.recomputations r JOIN pgrank.positions p USING (name)
    WHERE pgrank.answered_through(p) < sleep_for.lsn AND (p.lsn >= sleep_for.lsn OR p.poll IS NOT NULL)  -- or the next poll gets there
      AND (names IS NULL OR r.name IN (SELECT pgrank.find_consumer(typed, 'index', missing_ok => true) FROM unnest(names) typed));
    PERFORM pg_sleep_for(pause);
    RAISE SQLSTATE 'PR000';  -- lets go of the locks
EXCEPTION WHEN SQLSTATE 'PR000' THEN
    NULL;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.is_awaited(id text) RETURNS boolean
LANGUAGE sql
RETURN CASE WHEN pg_try_advisory_lock(hashtext('pgrank awaited'), hashtext(id))
            THEN NOT pg_advisory_unlock(hashtext('pgrank awaited'), hashtext(id)) ELSE true END;

-- The name of an index that has yet to apply all that committed before the LSN, or NULL. One that is
-- still being built gives no answers to be out of date, and counts only if no other answers.
-- A cache counts only while it is ready, so that a Redis that is away holds nobody up.
CREATE OR REPLACE FUNCTION pgrank.any_behind(lsn pg_lsn) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT CASE WHEN bool_or(i.state IN ('ready', 'stale'))
                        THEN min(s.name) FILTER (WHERE i.state IN ('ready', 'stale') AND (pgrank.answered_through(p) >= any_behind.lsn) IS NOT TRUE)
                        ELSE coalesce(min(s.name), (SELECT min(r.name) FROM pgrank.unrecorded r)) END
            FROM pgrank.consumers i JOIN pgrank.positions p USING (name),
                 LATERAL (SELECT CASE i.kind WHEN 'index' THEN pgrank.public_name(i.name) ELSE i.name END) s (name)
            WHERE (i.state = 'ready' OR i.kind = 'index' AND i.state <> 'failed') AND pgrank.is_in_service(i.layout));
END
$$;

-- The same among the named indexes and caches, which are behind until they are ready and have no
-- replacement. Raises if one has failed, or its replacement has.
CREATE OR REPLACE FUNCTION pgrank.named_behind(lsn pg_lsn, names text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    typed text;
    known record;
    behind text;
BEGIN
    FOREACH typed IN ARRAY names LOOP
        SELECT s.name, s.kind, s.state, s.error, s.replacement, s.replacement_error, pgrank.answered_through(p) AS lsn INTO known
        FROM pgrank.status s LEFT JOIN pgrank.positions p ON p.name = pgrank.find_consumer(typed, NULL, missing_ok => true)
        WHERE s.name IN (typed, pgrank.parse_name(typed)) ORDER BY s.name = typed DESC LIMIT 1;
        IF NOT FOUND THEN
            PERFORM pgrank.find_consumer(typed, NULL, missing_ok => false);
        ELSIF known.replacement = 'failed' THEN
            PERFORM pgrank.refuse('object_not_in_prerequisite_state', format('the replacement of index "%s" has failed: %s', known.name, known.replacement_error),
                'Remove the cause, and the daemon tries again by itself. Asking for the old definition again cancels the replacement.');
        ELSIF known.replacement IS NOT NULL THEN
            behind := coalesce(behind, known.name);
        ELSIF known.state = 'failed' THEN
            PERFORM pgrank.refuse('object_not_in_prerequisite_state', format('%s "%s" has failed: %s', known.kind, known.name, known.error),
                'Remove the cause. The daemon tries again by itself.');
        ELSIF (known.state = 'ready' AND known.lsn >= named_behind.lsn) IS NOT TRUE THEN
            behind := coalesce(behind, known.name);
        END IF;
    END LOOP;
    RETURN behind;
END
$$;

-- True once the named indexes, or without names all that answer, have applied all that committed before
-- the LSN. On a timeout it leaves the name of one that has not in the setting pgrank.behind, for pgrank.sync.
CREATE OR REPLACE FUNCTION pgrank.wait_for(lsn pg_lsn, timeout interval DEFAULT '10s', indexes text[] DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    started timestamptz := clock_timestamp();
    waited interval;
    behind text;
BEGIN
    IF lsn IS NULL OR timeout IS NULL THEN
        RETURN NULL;
    ELSIF current_setting('transaction_isolation') NOT IN ('read committed', 'read uncommitted') THEN
        RAISE EXCEPTION 'pgrank.wait_for cannot see an index move in a % transaction', upper(current_setting('transaction_isolation'))
            USING ERRCODE = 'invalid_transaction_state', HINT = 'Call it in a READ COMMITTED transaction.';
    END IF;
    LOOP
        behind := CASE WHEN indexes IS NULL THEN pgrank.any_behind(lsn) ELSE pgrank.named_behind(lsn, indexes) END;
        IF behind IS NULL THEN
            RETURN true;
        END IF;
        waited := clock_timestamp() - started;
        IF waited >= timeout THEN
            PERFORM set_config('pgrank.behind', behind, true);
            RETURN false;
        END IF;
        PERFORM pgrank.sleep_for(least(waited / 32, '50ms'), lsn, indexes);
    END LOOP;
END
$$;

-- Writes a mark into the WAL. The daemon stores its position as soon as it reads one.
CREATE OR REPLACE FUNCTION pgrank.mark() RETURNS pg_lsn
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT (SELECT i.target_is_source FROM pgrank.installation i) THEN
        RAISE EXCEPTION 'pgrank.sync cannot reach the source, which is another database'
            USING ERRCODE = 'feature_not_supported',
                  HINT = 'Run SELECT pg_logical_emit_message(true, ''pgrank'', '''') on the source, and pass the result to pgrank.wait_for here.';
    END IF;
    RETURN pg_logical_emit_message(true, 'pgrank', '');
END
$$;

CREATE OR REPLACE PROCEDURE pgrank.sync(timeout interval DEFAULT '10s', indexes text[] DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    forbidden text;
    mark pg_lsn;
BEGIN
    IF timeout IS NULL THEN
        RAISE EXCEPTION 'the timeout of pgrank.sync is NULL' USING ERRCODE = 'null_value_not_allowed', HINT = 'Give an interval, or leave it out.';
    END IF;

    -- Nothing says whether we may commit, and a COMMIT under a handler always fails, with one
    -- SQLSTATE for two reasons. So compare its message with that of a COMMIT known to be forbidden.
    BEGIN
        EXECUTE 'DO ''BEGIN COMMIT; END''';
    EXCEPTION WHEN invalid_transaction_termination THEN
        forbidden := SQLERRM;
    END;
    BEGIN
        COMMIT;
    EXCEPTION WHEN invalid_transaction_termination THEN
        IF SQLERRM = forbidden THEN
            RAISE EXCEPTION 'pgrank.sync commits, so it cannot run inside a transaction block; use pgrank.wait_for there'
                USING ERRCODE = 'invalid_transaction_termination',
                      HINT = 'After the write has committed, commit SELECT pg_logical_emit_message(true, ''pgrank'', ''''), and pass its result to pgrank.wait_for.';
        END IF;
    END;

    -- The mark is streamed only once it is flushed.
    SET LOCAL synchronous_commit = local;
    mark := pgrank.mark();
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF NOT pgrank.wait_for(mark, timeout, indexes) THEN
        RAISE EXCEPTION 'the rank indexes did not catch up within %: %', timeout, (
            SELECT concat(s.kind, ' "', s.name, '" is ', CASE WHEN s.replacement <> 'failed' THEN 'being replaced' ELSE replace(s.state, 'ready', 'behind') END,
                          ' (' || s.error || ')', ', and waits for ' || s.waiting_for)
            FROM pgrank.status s WHERE s.name = current_setting('pgrank.behind'))
            USING ERRCODE = 'query_canceled', HINT = 'See that "replicator run" is running. The view pgrank.status shows how far each index is.';
    END IF;
END
$$;
