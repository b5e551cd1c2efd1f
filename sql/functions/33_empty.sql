-- An index that is not built answers in a snapshot in which it is certainly empty, as in an application's new database.
-- That is decided at each read and never stored, so no writer can make it wrong, and the daemon builds the index as any other.

-- Whether a table of this database has no rows in the caller's snapshot. False if that cannot be told.
--
-- It does not read a table that was large when last analyzed, nor wait for one that a migration has locked: the reader
-- may hold a view that the migration locks next. The timeout is for a lock that is asked for just after the look.
CREATE OR REPLACE FUNCTION pgrank.is_empty_table(qualified_name text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' SET max_parallel_workers_per_gather = 0 SET jit = off AS $$
DECLARE
    parts CONSTANT name[] := parse_ident(qualified_name);
    member record;
    has_rows boolean;
BEGIN
    FOR member IN
        WITH RECURSIVE family (oid) AS (
            SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE (n.nspname, c.relname) = (parts[1], parts[2])
            UNION
            SELECT i.inhrelid FROM family f JOIN pg_inherits i ON i.inhparent = f.oid)
        SELECT c.oid, c.relkind, c.relfilenode, c.relpersistence, c.relnamespace, c.relpages > 128 AND c.reltuples > 0 AS large
        FROM family JOIN pg_class c USING (oid)
    LOOP
        CONTINUE WHEN member.relkind = 'p';
        IF (member.relkind = 'r' AND NOT member.large AND (member.relpersistence = 'p' OR NOT pg_is_in_recovery()) AND NOT row_security_active(member.oid)
            AND has_schema_privilege(member.relnamespace, 'USAGE') AND has_any_column_privilege(member.oid, 'SELECT')) IS NOT TRUE THEN
            RETURN false;
        ELSIF EXISTS (SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
                      WHERE (l.relation, l.mode) = (member.oid, 'AccessExclusiveLock') AND l.pid IS DISTINCT FROM pg_backend_pid()) THEN
            RETURN false;
        END IF;
        EXECUTE format('SELECT EXISTS (SELECT FROM ONLY %s)', member.oid::regclass) INTO has_rows;
        -- A table that was rewritten after the snapshot only looks empty.
        IF has_rows OR pg_relation_filenode(member.oid) IS DISTINCT FROM member.relfilenode THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN FOUND;
END
$$;

-- Whether each of a version's source tables is empty, if they are in this database.
CREATE OR REPLACE FUNCTION pgrank.tables_are_empty(i pgrank.indexes) RETURNS SETOF boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT pgrank.is_empty_table(input ->> 'table')
    FROM jsonb_array_elements(coalesce(i.layout -> 'inputs', jsonb_build_array(jsonb_build_object('table', i.source_table)))) input;
END
$$;

-- Whether a version's source tables are in this database, and are all empty. A view may have come to read others.
CREATE OR REPLACE FUNCTION pgrank.has_empty_source(i pgrank.indexes) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF (SELECT own.target_is_source FROM pgrank.installation own) IS NOT TRUE OR i.layout @? '$.views[*]' THEN
        RETURN false;
    END IF;
    RETURN true = ALL (SELECT pgrank.tables_are_empty(i));
END
$$;

-- Whether a version has no entries, and should have none.
CREATE OR REPLACE FUNCTION pgrank.is_certainly_empty(i pgrank.indexes) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    own CONSTANT text := pgrank.own(i.name, i.layout);
    side_table text;
    has_rows boolean := false;
BEGIN
    IF NOT pgrank.has_empty_source(i) THEN
        RETURN false;
    END IF;
    -- A build that was cut short, or a failure, can leave rows behind.
    FOREACH side_table IN ARRAY '{entry, bucket}'::text[] || ARRAY(SELECT format('t%s_input', n) FROM generate_series(1, jsonb_array_length(i.layout -> 'inputs')) n) LOOP
        IF NOT pgrank.is_empty_table(own || side_table) THEN
            RETURN false;
        END IF;
    END LOOP;
    IF i.layout ? 'inputs' THEN  -- a query can give rows even so, as count(*) does
        EXECUTE format('SELECT EXISTS (SELECT FROM %swhole_answer(now()))', pgrank.own_function(i.name, i.layout)) INTO has_rows;
    END IF;
    RETURN NOT has_rows;
END
$$;
