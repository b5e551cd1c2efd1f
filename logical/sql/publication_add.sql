DO $$
DECLARE
    publication name := current_setting('pgrank.publication');
    target regclass := current_setting('pgrank.table')::oid;
BEGIN
    -- A sender of PostgreSQL 14 that has seen a table unpublished goes on thinking so after the table
    -- is attached as a partition, until any publication changes.
    IF current_setting('server_version_num')::integer < 150000 AND (SELECT relkind = 'p' FROM pg_class WHERE oid = target) THEN
        EXECUTE format('CREATE PUBLICATION %1$I; DROP PUBLICATION %1$I', 'pgrank_' || md5(gen_random_uuid()::text));
    END IF;

    IF EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
               WHERE pubname = publication AND prrelid = target) THEN
        RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = target) THEN
        RAISE EXCEPTION 'table with OID % does not exist', target USING ERRCODE = 'undefined_table';
    END IF;

    -- The caller checks afterwards: this takes the lock that holds the replica
    -- identity still, and a failed check rolls it back unseen.
    BEGIN
        EXECUTE format('ALTER PUBLICATION %I ADD TABLE ONLY %s', publication, target);
    EXCEPTION WHEN duplicate_object OR undefined_table THEN
        NULL; -- Another session has just added or renamed it.
    END;
    IF NOT EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
                   WHERE pubname = publication AND prrelid = target) THEN
        RAISE EXCEPTION 'table % was renamed or dropped while we waited for its lock', target
            USING ERRCODE = 'lock_not_available';
    END IF;

    -- Now that we hold the table's lock, DDL can queue behind us, and the application behind that.
    SET LOCAL lock_timeout = '500ms';
    PERFORM FROM pg_partition_tree(target);  -- locks the partitions
END
$$
