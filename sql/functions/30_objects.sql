-- Listing and removing the objects in an index's schema. The public ones are what users call, grant and build
-- views on. The rest are internal: their names start with an underscore, or as pgrank.own_function says.

CREATE OR REPLACE FUNCTION pgrank.public_views() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN '{entries, partitions, by_key, ranked}'::text[];

CREATE OR REPLACE FUNCTION pgrank.public_functions() RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN '{rank_of, top, by_rank, by_value, around, percentile, rank_for, size, count_between, percent_rank_of, cume_dist_of}'::text[];

CREATE OR REPLACE FUNCTION pgrank.is_public(object_name text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN object_name = ANY (pgrank.public_views() || pgrank.public_functions());

-- Whether an object in an index's schema, or in the schema pgrank, is one that pgrank made.
CREATE OR REPLACE FUNCTION pgrank.is_ours(schema_name text, kind text, name text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN schema_name <> 'pgrank' THEN name ^@ '_' OR pgrank.is_public(name) OR kind = 'ROUTINE' AND pgrank.owning_version(name) IS NOT NULL
            ELSE kind = 'ROUTINE' OR name IN (
                'installation', 'templates', 'consumers', 'caches', 'positions', 'passes', 'verified', 'failing_rows', 'waits',
                'retired', 'recomputations',
                'release', 'indexes', 'restored', 'unrecorded', 'status', 'offsets', 'delta', 'answering') END;

-- What pgrank made in an index's schema, or in its own. They can be dropped in the order of their steps.
CREATE OR REPLACE FUNCTION pgrank.objects(schema_name text)
RETURNS TABLE (step integer, kind text, identity text, name text, owner oid, acl aclitem[])
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT o.*
    FROM pg_namespace n, LATERAL (
        SELECT CASE WHEN c.relkind = 'v' AND c.relname ~ 'by_key$' THEN 1 WHEN c.relkind = 'v' THEN 3 WHEN c.relkind = 'r' THEN 4 ELSE 5 END,
               CASE c.relkind WHEN 'v' THEN 'VIEW' WHEN 'r' THEN 'TABLE' ELSE 'TYPE' END, c.oid::regclass::text, c.relname::text, c.relowner, c.relacl
        FROM pg_class c WHERE c.relnamespace = n.oid AND c.relkind IN ('v', 'r', 'c')
        UNION ALL
        SELECT 2, 'ROUTINE', p.oid::regprocedure::text, p.proname, p.proowner, coalesce(p.proacl, acldefault('f', p.proowner))
        FROM pg_proc p WHERE p.pronamespace = n.oid
        UNION ALL
        SELECT 6, 'DOMAIN', t.oid::regtype::text, t.typname, t.typowner, NULL FROM pg_type t WHERE t.typnamespace = n.oid AND t.typtype = 'd'
        UNION ALL
        SELECT 7, 'COLLATION', c.oid::regcollation::text, c.collname, c.collowner, NULL FROM pg_collation c WHERE c.collnamespace = n.oid
    ) o (step, kind, identity, name, owner, acl)
    WHERE n.nspname = schema_name AND pgrank.is_ours(schema_name, o.kind, o.name)
$$;

-- False once somebody has dropped one of a version's tables.
CREATE OR REPLACE FUNCTION pgrank.has_tables(i pgrank.indexes) RETURNS boolean
LANGUAGE sql STABLE
RETURN NOT EXISTS (
    SELECT FROM unnest('{entry, bucket, node, unsettled}'::text[]
                       || CASE WHEN pgrank.storage_format(i.layout) > 1 THEN '{branch}'::text[] END
                       || CASE WHEN pgrank.upkeep(i.layout) IS NOT NULL THEN '{input}'::text[] END
                       || ARRAY(SELECT format('t%s_input', n) FROM generate_series(1, jsonb_array_length(i.layout -> 'inputs')) n)) name
    WHERE to_regclass(pgrank.own(i.name, i.layout) || name) IS NULL);

-- False once somebody has dropped a part of the index that is in service.
CREATE OR REPLACE FUNCTION pgrank.intact(index_name text) RETURNS boolean
LANGUAGE sql STABLE
RETURN ARRAY(SELECT o.name FROM pgrank.objects(index_name) o) @> (pgrank.public_views() || pgrank.public_functions())
   AND pgrank.has_tables(pgrank.in_service(index_name));

-- The B-trees that a version should have and lacks. A first build makes those of the rows last, by the
-- functions with "index" in their names, whose text names the B-trees.
CREATE OR REPLACE FUNCTION pgrank.missing_btrees(id text) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH version AS (
        SELECT to_regnamespace(quote_ident(pgrank.public_name(i.name))) AS home, pgrank.version_number(i.layout) AS number,
               pgrank.storage_format(i.layout) AS format, i.filled_as_of IS NOT NULL OR i.state = 'stale' AS built
        FROM pgrank.indexes i WHERE i.name = id),
    expected (name, made_last) AS (
        SELECT pgrank.prefix(v.number) || name, false FROM version v,
             unnest('{bucket_pkey, bucket_first, bucket_cut, bucket_head, node_pkey}' || CASE WHEN v.format > 1 THEN '{bucket_slot, node_slot}'::text[] END) name
        UNION
        SELECT m[1], true FROM version v JOIN pg_proc p ON p.pronamespace = v.home AND pgrank.owning_version(p.proname) = v.number AND p.proname ~ 'index',
                               regexp_matches(p.prosrc, 'CREATE +(?:UNIQUE +)?INDEX +(_[a-z0-9_]+) +ON', 'g') m),
    found AS (
        SELECT e.*, EXISTS (SELECT FROM pg_class c JOIN pg_index x ON x.indexrelid = c.oid
                            WHERE (c.relname, c.relnamespace) = (e.name, v.home) AND x.indisvalid) AS present
        FROM expected e, version v)
    SELECT ARRAY(SELECT f.name FROM found f, version v
                 WHERE NOT f.present AND (NOT f.made_last OR v.built OR EXISTS (SELECT FROM found WHERE made_last AND present)) ORDER BY 1)
$$;

-- Whether an index's functions and views are those of the installed release.
CREATE OR REPLACE FUNCTION pgrank.is_rendered(index_name text) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace, pgrank.release r
    WHERE (n.nspname, p.proname) = (index_name, '_definition') AND strpos(p.prosrc, format('"checksum": "%s"', r.checksum)) > 0);

-- Drops an index's objects, or only those of one version. Nothing cascades, so an object of the user's
-- that depends on one is an error.
CREATE OR REPLACE FUNCTION pgrank.drop_objects(index_name text, number integer DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
    dependents text;
BEGIN
    FOR statement IN
        SELECT format('DROP %s %s', kind, string_agg(identity, ', ')) FROM pgrank.objects(index_name)
        WHERE number IS NULL OR pgrank.owning_version(name) = number
        GROUP BY step, kind
        ORDER BY step
    LOOP
        EXECUTE statement;
    END LOOP;
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
    PERFORM pgrank.refuse_dependents(index_name, dependents);
END
$$;

CREATE OR REPLACE FUNCTION pgrank.refuse_dependents(index_name text, dependents text) RETURNS void
LANGUAGE sql
RETURN pgrank.refuse('dependent_objects_still_exist',
    format('other objects depend on rank index "%s": %s', index_name, replace(dependents, E'\n', '; ')), 'Drop them or move them first.');
