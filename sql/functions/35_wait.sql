-- Reading your own writes.

-- True once every index that answers has applied all that committed before the LSN. One that is
-- still being built gives no answers to be out of date, and is waited for only if no other answers.
-- A cache is waited for only while it is ready, so that a Redis that is away holds nobody up.
CREATE OR REPLACE FUNCTION pgrank.wait_for(lsn pg_lsn, timeout interval DEFAULT '10s') RETURNS boolean
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    started timestamptz := clock_timestamp();
    waited interval;
BEGIN
    IF current_setting('transaction_isolation') NOT IN ('read committed', 'read uncommitted') THEN
        RAISE EXCEPTION 'pgrank.wait_for cannot see an index move in a % transaction', upper(current_setting('transaction_isolation'))
            USING ERRCODE = 'invalid_transaction_state', HINT = 'Call it in a READ COMMITTED transaction.';
    END IF;
    LOOP
        IF (SELECT coalesce(bool_and((p.lsn >= wait_for.lsn) IS TRUE) FILTER (WHERE i.state IN ('ready', 'stale')),
                            count(*) = 0 AND NOT EXISTS (SELECT FROM pgrank.restored))
            FROM pgrank.consumers i JOIN pgrank.positions p USING (name)
            WHERE i.state = 'ready' OR i.kind = 'index' AND i.state <> 'failed') THEN
            RETURN true;
        END IF;
        waited := clock_timestamp() - started;
        IF waited >= timeout THEN
            RETURN false;
        END IF;
        PERFORM pg_sleep_for(least(waited / 32, '50ms'));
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

CREATE OR REPLACE PROCEDURE pgrank.sync(timeout interval DEFAULT '10s')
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
    IF NOT pgrank.wait_for(mark, timeout) THEN
        RAISE EXCEPTION 'the rank indexes did not catch up within %', timeout
            USING ERRCODE = 'query_canceled', HINT = 'See that "replicator run" is running. The view pgrank.status shows how far each index is.';
    END IF;
END
$$;
