DO $$
DECLARE
    publication name := current_setting('pgrank.publication');
    target regclass := (current_setting('pgrank.tables')::oid[])[1];
    -- NULL before PostgreSQL 18, where generated columns never stop an update.
    published_generated "char" :=
        (SELECT to_jsonb(p) ->> 'pubgencols' FROM pg_publication p WHERE pubname = publication);
    leaf record;
    generated_column name;
BEGIN
    IF EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
               WHERE pubname = publication AND prrelid = target) THEN
        RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = target) THEN
        RAISE EXCEPTION 'table with OID % does not exist', target USING ERRCODE = 'undefined_table';
    END IF;

    -- Publish first and check afterwards: this takes the lock that holds the
    -- replica identity still, and a failed check rolls it back unseen.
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

    -- pg_partition_tree locks the partitions, in a statement of its own so that
    -- the next one reads them as they are under the lock.
    PERFORM FROM pg_partition_tree(target);
    FOR leaf IN
        SELECT c.oid::regclass AS relation, c.relreplident = 'f' AS whole_row, i.indkey::smallint[] AS key
        FROM pg_class c
        LEFT JOIN pg_index i
               ON i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
              AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
        WHERE c.relkind = 'r'
          AND c.oid IN (SELECT target UNION SELECT relid FROM pg_partition_tree(target))
    LOOP
        IF NOT leaf.whole_row AND leaf.key IS NULL THEN
            RAISE EXCEPTION 'table % has no replica identity, so publishing it would make its updates fail', leaf.relation
                USING ERRCODE = 'object_not_in_prerequisite_state',
                      HINT = 'Give it a primary key that is not deferrable, or run ALTER TABLE ... REPLICA IDENTITY USING INDEX.';
        END IF;

        SELECT attname INTO generated_column
        FROM pg_attribute
        WHERE attrelid = leaf.relation AND NOT attisdropped
          AND (leaf.whole_row OR attnum = ANY (leaf.key))
          AND attgenerated NOT IN ('', published_generated);
        IF FOUND THEN
            RAISE EXCEPTION 'the replica identity of table % has the unpublished generated column %, so publishing it would make its updates fail',
                leaf.relation, quote_ident(generated_column)
                USING ERRCODE = 'object_not_in_prerequisite_state',
                      HINT = 'Choose a replica identity without that column. For a stored column, the publication can instead have publish_generated_columns = stored.';
        END IF;
    END LOOP;
END
$$
