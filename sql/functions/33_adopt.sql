-- Bringing the catalog's rows in line with what is defined. CREATE EXTENSION writes no rows, and a
-- schema-only dump has none, so whatever needs them first makes them.

-- The indexes that were restored whole but that the catalog has no row for. Anybody could name a
-- function _definition, so only those of the installation's owner count. It is read and not called,
-- since a view calls a function with the rights of whoever reads the view.
CREATE OR REPLACE FUNCTION pgrank.define_unrecorded() RETURNS void
LANGUAGE sql AS $$
    SELECT pgrank.define_view('pgrank', 'unrecorded', $view$
    SELECT name, coalesce(recorded #>> '{layout, table_names, 0}', recorded ->> 'source_table') AS source_table,
           recorded ->> 'capture' AS capture, recorded ->> 'slot' AS slot
    FROM (SELECT n.nspname::text AS name, p.prosrc
          FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
          WHERE p.proname = '_definition' AND p.proowner = (SELECT nspowner FROM pg_namespace WHERE nspname = 'pgrank')
            AND n.nspname::text NOT IN (SELECT regexp_replace(c.name, '^pg_.{8}_', '') FROM pgrank.consumers c)
            AND EXISTS (SELECT FROM pg_class WHERE (relname, relnamespace) = ('by_key', n.oid))
          OFFSET 0) unrecorded,
         CAST(replace(replace(substring(prosrc FROM '''(.*)'''), '''''', ''''), E'\\\\', E'\\') AS jsonb) recorded
    WHERE recorded ->> 'name' = name  -- or else somebody has renamed the schema
    $view$);
$$;

-- An upgrade leaves it to pgrank.define_status.
SELECT pgrank.define_unrecorded() WHERE to_regclass('pgrank.unrecorded') IS NULL;

-- The same view as version 1 had it. That version's wait_for holds this view while it waits for the daemon, and the
-- daemon waits for the upgrade. So an upgrade that replaced or dropped the view might never get its turn.
SELECT pgrank.define_view('pgrank', 'restored', $view$
    SELECT name, recorded ->> 'source_table' AS source_table, recorded ->> 'capture' AS capture, recorded ->> 'slot' AS slot
    FROM (SELECT n.nspname::text AS name, p.prosrc
          FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
          WHERE p.proname = '_definition' AND p.proowner = (SELECT nspowner FROM pg_namespace WHERE nspname = 'pgrank')
            AND NOT EXISTS (SELECT FROM pgrank.consumers c WHERE c.name = n.nspname::text)
            AND EXISTS (SELECT FROM pg_class WHERE (relname, relnamespace) = ('by_key', n.oid))
          OFFSET 0) unrecorded,
         CAST(replace(replace(substring(prosrc FROM '''(.*)'''), '''''', ''''), E'\\\\', E'\\') AS jsonb) recorded
    WHERE recorded ->> 'name' = name
$view$) WHERE to_regclass('pgrank.restored') IS NULL;

-- Renders an index's functions and views from the installed templates. If that is impossible, the index
-- keeps those that it has and waits for a repair, and the caller goes on with the other indexes.
CREATE OR REPLACE FUNCTION pgrank.upgrade_index(index_name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id CONSTANT text := (pgrank.in_service(index_name)).name;
BEGIN
    PERFORM pgrank.generate(version, with_tables => false) FROM unnest(ARRAY[id, (pgrank.replacement_of(id)).name]) version WHERE version IS NOT NULL;
EXCEPTION
    WHEN lock_not_available OR transaction_rollback OR insufficient_resources THEN
        RAISE;  -- not this index's fault
    WHEN OTHERS OR assert_failure THEN
        RAISE WARNING 'cannot upgrade rank index "%": %', index_name, SQLERRM
            USING HINT = '"replicator run" repairs it, or says in pgrank.status what is in the way.';
        PERFORM pgrank.demote(id, NULL, false, 'it could not be upgraded: ' || SQLERRM);
END
$$;

-- Makes the installation's row and the templates those of the release, and renders the indexes from them.
CREATE OR REPLACE FUNCTION pgrank.unpack() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pgrank.installation JOIN pgrank.release USING (version, checksum)) AND EXISTS (SELECT FROM pgrank.templates) THEN
        RETURN;
    END IF;
    PERFORM pg_advisory_xact_lock(hashtext('pgrank install'), 0);
    -- A source's schema-only dump has its publication, which nobody would ever drop under another name.
    INSERT INTO pgrank.installation (version, checksum, slot)
    SELECT 0, '', r.slot FROM pgrank.unrecorded r JOIN pg_publication p ON p.pubname = r.slot
    ON CONFLICT DO NOTHING;
    INSERT INTO pgrank.installation AS i (version, checksum) SELECT r.version, r.checksum FROM pgrank.release r
    ON CONFLICT (singleton) DO UPDATE SET version = excluded.version, checksum = excluded.checksum WHERE i.version <= excluded.version;
    IF NOT FOUND THEN
        PERFORM pgrank.refuse('feature_not_supported', 'the catalog of pgrank was restored from a newer release',
            'Run that release''s "make install-extension" on the server, and restore it again.');
    END IF;
    DELETE FROM pgrank.templates;
    INSERT INTO pgrank.templates SELECT * FROM pgrank.packed_templates();
    PERFORM pgrank.upgrade_index(name) FROM unnest(ARRAY(SELECT DISTINCT pgrank.public_name(i.name) FROM pgrank.indexes i)) name
    WHERE NOT pgrank.is_rendered(name);
END
$$;

-- Records an index as pending, from the definition that its schema holds, and makes again whatever
-- could not be restored or is of another release.
CREATE OR REPLACE FUNCTION pgrank.record_index(index_name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    recorded jsonb;
    id text;
BEGIN
    EXECUTE format('SELECT %I._definition()', index_name) INTO recorded;
    id := CASE WHEN pgrank.public_name(recorded ->> 'id') = index_name THEN recorded ->> 'id' ELSE index_name END;
    INSERT INTO pgrank.consumers (name, table_oid, source_table, capture, definition, layout)
    VALUES (id, 0, recorded ->> 'source_table', recorded ->> 'capture', recorded -> 'definition', recorded -> 'layout')
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN;  -- another session got there first
    END IF;
    INSERT INTO pgrank.positions (name) VALUES (id);
    -- The dump may have been taken while the index had another version too.
    INSERT INTO pgrank.retired (index_name, number)
    SELECT DISTINCT record_index.index_name, pgrank.owning_version(o.name) FROM pgrank.objects(record_index.index_name) o
    WHERE pgrank.owning_version(o.name) <> pgrank.version_number(recorded -> 'layout')
    ON CONFLICT DO NOTHING;
    IF NOT (recorded @> (SELECT jsonb_build_object('name', index_name, 'checksum', r.checksum) FROM pgrank.release r) AND pgrank.intact(index_name)) THEN
        PERFORM pgrank.upgrade_index(index_name);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.adopt_all() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pgrank.unpack();
    PERFORM pgrank.record_index(r.name) FROM pgrank.unrecorded r;
END
$$;

-- pgrank.find_index for a caller that may write, and so can have a restored index too.
CREATE OR REPLACE FUNCTION pgrank.take_up(typed text, missing_ok boolean DEFAULT false) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pgrank.unpack();
    PERFORM pgrank.record_index(r.name) FROM pgrank.unrecorded r WHERE r.name IN (typed, pgrank.parse_name(typed));
    RETURN pgrank.find_index(typed, missing_ok);
END
$$;

-- The same for an operator who names a schema, which need not be whole, nor the installation's owner's.
CREATE OR REPLACE FUNCTION pgrank.adopt_index(typed text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    index_name text := pgrank.take_up(typed, missing_ok => true);
BEGIN
    IF index_name IS NOT NULL THEN
        RETURN index_name;
    END IF;
    index_name := pgrank.parse_name(typed);
    IF NOT EXISTS (SELECT FROM pgrank.objects(index_name) o WHERE o.name = '_definition') THEN
        PERFORM pgrank.refuse('undefined_object', format('there is neither a rank index "%s", nor a schema with its side tables', index_name),
            'Restore the schema into the target database, or use "replicator index create".');
    END IF;
    PERFORM pgrank.record_index(index_name);
    PERFORM pgrank.secure(index_name, ARRAY(SELECT o.identity FROM pgrank.objects(index_name) o));
    RETURN index_name;
END
$$;
