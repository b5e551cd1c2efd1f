-- Recomputing an index inside the caller's transaction, with no daemon or slot.

-- The description of a version's tables, which are in this database. A table is found as the daemon finds it.
CREATE OR REPLACE FUNCTION pgrank.describe_version(session jsonb, i pgrank.indexes) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    IF i.definition ? 'query' THEN
        RETURN pgrank.describe_query(session, i);
    END IF;
    RETURN pgrank.describe_for(session, (
        SELECT c.oid
        FROM unnest(ARRAY[to_regclass(i.source_table), CASE WHEN coalesce(i.layout ->> 'names_epoch' = pgrank.oid_epoch(), true) THEN i.table_oid END,
                          to_regclass(i.layout -> 'table_names' ->> 0)]) WITH ORDINALITY t (oid, n)
        JOIN pg_catalog.pg_class c USING (oid)
        ORDER BY c.relkind IN ('r', 'p') DESC, n LIMIT 1));
END
$$;

-- Drops the retired versions of an index at once if they hold a user's type or collation that the version in
-- service does not, so that the caller's migration can go on to drop it.
CREATE OR REPLACE FUNCTION pgrank.release_types(serving pgrank.indexes) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
    WITH held AS (
        SELECT pgrank.owning_version(c.relname) AS number, object
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid,
             unnest(ARRAY[CASE WHEN t.typnamespace <> c.relnamespace THEN t.oid END, a.attcollation]) object
        WHERE c.relnamespace = to_regnamespace(quote_ident(pgrank.public_name(serving.name))) AND c.relkind = 'r' AND object >= 16384)
    SELECT pgrank.drop_version(r) FROM unnest(ARRAY(
        SELECT r FROM pgrank.retired r WHERE r.index_name = pgrank.public_name(serving.name) AND EXISTS (
            SELECT object FROM held WHERE number = r.number EXCEPT SELECT object FROM held WHERE number = pgrank.version_number(serving.layout))
        ORDER BY r.number)) r
$$;

-- Fills the index's replacement and switches to that, if it has one or needs one. Expressions are
-- computed under the settings that the daemon's sessions have.
CREATE OR REPLACE FUNCTION pgrank.refresh_for(session jsonb, name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off
SET timezone = 'UTC' SET datestyle = 'ISO, YMD' SET intervalstyle = postgres SET extra_float_digits = 3 SET bytea_output = hex
SET lc_monetary = 'C' SET xmloption = content SET array_nulls = on SET standard_conforming_strings = on
SET quote_all_identifiers = off SET transform_null_equals = off SET timezone_abbreviations = 'Default' AS $$
DECLARE
    index_name text := pgrank.take_up(name);
    version pgrank.indexes;
    source jsonb;
BEGIN
    SET LOCAL timezone_abbreviations TO DEFAULT;
    PERFORM pgrank.require_source('Use "replicator index rebuild".');
    PERFORM pgrank.lock_versions(index_name);
    PERFORM pgrank.drop_retired(index_name);
    LOOP
        version := pgrank.in_service(index_name);
        version := coalesce(pgrank.replacement_of(version.name), version);
        -- What a daemon has yet to apply may be in the rows read here, so it must compare before it writes again.
        PERFORM pgrank.demote(version.name, NULL, false, NULL);
        source := pgrank.describe_version(session, version);
        EXIT WHEN pgrank.fit_version(version.name, source);
    END LOOP;

    version := pgrank.version(version.name);
    PERFORM pgrank.run_template(t.body, pgrank.scope(version.name, version.layout)
                                        || jsonb_build_object('stored', false, 'relation', source -> 'name', 'source', source), t.name)
    FROM pgrank.templates t WHERE t.name = 'scripts/refresh';
    IF NOT pgrank.is_in_service(version.layout) THEN
        PERFORM pgrank.switch_version(version.name, pgrank.public_scripts(version.name), patience => NULL);
        PERFORM pgrank.release_types(version);
    END IF;
    UPDATE pgrank.indexes i SET state = 'stale', error = 'pgrank.refresh recomputed it' WHERE i.name = version.name;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.refresh(name text) RETURNS void
LANGUAGE sql
RETURN pgrank.refresh_for(pgrank.session(), name);

-- For a test suite that has emptied its tables: makes each stale index on such tables as it was when it was created.
-- Left stale, it would go on answering with nothing when the next test adds rows. One that has other tables
-- with rows, as a look-up table keeps them, is only refreshed. A ready one is the daemon's to empty.
CREATE OR REPLACE FUNCTION pgrank.reset_emptied() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    index_name text;
BEGIN
    PERFORM pgrank.require_source('A daemon empties the indexes: wait for it with pgrank.wait_for.');
    PERFORM pgrank.adopt_all();
    FOR index_name IN SELECT pgrank.public_name(i.name) FROM pgrank.indexes i WHERE i.state = 'stale' AND pgrank.is_in_service(i.layout) ORDER BY 1 LOOP
        CONTINUE WHEN NOT true = ANY (SELECT pgrank.tables_are_empty(pgrank.in_service(index_name)));
        PERFORM pgrank.refresh(index_name);
        CONTINUE WHEN NOT pgrank.has_empty_source(pgrank.in_service(index_name));
        UPDATE pgrank.indexes i SET state = 'pending', error = NULL WHERE i.name = (pgrank.in_service(index_name)).name;
    END LOOP;
END
$$;
