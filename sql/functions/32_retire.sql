-- Dropping the versions that have left service.

-- Drops a retired version's objects, and what only that version kept from being dropped.
CREATE OR REPLACE FUNCTION pgrank.drop_version(r pgrank.retired) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM pgrank.retired d WHERE (d.index_name, d.number, d.since) = (r.index_name, r.number, r.since);
    IF FOUND AND r.number > 0 THEN
        PERFORM pgrank.forget_version(r);
        PERFORM pgrank.drop_objects(r.index_name, r.number);
        PERFORM pgrank.drop_unused(r.index_name);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.forget_version(r pgrank.retired) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM pgrank.indexes i
    WHERE pgrank.public_name(i.name) = r.index_name AND pgrank.version_number(i.layout) = r.number AND i.layout -> 'version' ? 'retired'
$$;

-- Drops the retired versions that no open transaction can use, and reports whether others are left. Those are the
-- transactions that the first call after the switch finds open.
CREATE OR REPLACE FUNCTION pgrank.drop_retired(only_index text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms' SET client_min_messages = warning AS $$
DECLARE
    open text[];
    r pgrank.retired;
BEGIN
    -- The second is for calls that were under way at the switch, also on a standby, whose transactions cannot be seen.
    FOR r IN SELECT * FROM pgrank.retired
             WHERE since < now() - interval '1 second' * sign(number) AND index_name = coalesce(only_index, index_name) ORDER BY number LOOP
        CONTINUE WHEN NOT pg_try_advisory_xact_lock(hashtext('pgrank index'), hashtext(r.index_name));  -- see pgrank.lock_index
        PERFORM pg_stat_clear_snapshot();
        open := ARRAY(SELECT l.virtualxid FROM pg_locks l JOIN pg_stat_activity a USING (pid)
                      WHERE l.locktype = 'virtualxid' AND l.granted AND a.datname = current_database() AND a.pid <> pg_backend_pid());
        BEGIN
            IF coalesce(r.transactions, open) && open THEN
                UPDATE pgrank.retired d SET transactions = open
                WHERE (d.index_name, d.number, d.since) = (r.index_name, r.number, r.since) AND d.transactions IS NULL;
                PERFORM pgrank.forget_version(r);
            ELSE
                PERFORM pgrank.drop_version(r);
            END IF;
        EXCEPTION WHEN lock_not_available OR deadlock_detected OR dependent_objects_still_exist OR insufficient_privilege THEN
            NULL;  -- it is tried again
        END;
    END LOOP;
    RETURN EXISTS (SELECT FROM pgrank.retired);
END
$$;
