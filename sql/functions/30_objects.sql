-- Making and removing the objects in an index's schema. Names that start with an underscore are its
-- workings; the rest is what users call, grant and build views on.

CREATE OR REPLACE FUNCTION pgrank.public_views() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN '{entries, partitions, by_key, ranked}'::text[];

CREATE OR REPLACE FUNCTION pgrank.public_functions() RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN '{rank_of, top, by_rank, by_value, around, percentile, rank_for, size, count_between, percent_rank_of, cume_dist_of}'::text[];

-- Whether an object in an index's schema, or in the schema pgrank, is one that pgrank made.
CREATE OR REPLACE FUNCTION pgrank.is_ours(schema_name text, kind text, name text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN schema_name <> 'pgrank' THEN name ^@ '_' OR name = ANY (pgrank.public_views() || pgrank.public_functions())
            ELSE kind = 'ROUTINE' OR name IN (
                'installation', 'templates', 'consumers', 'caches', 'positions', 'passes', 'verified', 'failing_rows', 'waits',
                'retired', 'recomputations', 'versions',
                'release', 'indexes', 'restored', 'status', 'offsets', 'delta', 'answering') END;

-- What pgrank made in an index's schema, or in its own. They can be dropped in the order of their steps.
CREATE OR REPLACE FUNCTION pgrank.objects(schema_name text)
RETURNS TABLE (step integer, kind text, identity text, name text, owner oid, acl aclitem[])
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT o.*
    FROM pg_namespace n, LATERAL (
        SELECT CASE WHEN c.relname = 'by_key' THEN 1 WHEN c.relkind = 'v' THEN 3 WHEN c.relkind = 'r' THEN 4 ELSE 5 END,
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

-- False once somebody has dropped a part of the index.
CREATE OR REPLACE FUNCTION pgrank.intact(index_name text) RETURNS boolean
LANGUAGE sql STABLE
RETURN ARRAY(SELECT o.name FROM pgrank.objects(index_name) o)
    @> (pgrank.public_views() || pgrank.public_functions() || '{_entry, _bucket, _node, _unsettled}'
        || ARRAY(SELECT '_input'::text FROM pgrank.indexes i WHERE i.name = index_name AND pgrank.upkeep(i.layout) IS NOT NULL));

-- Whether an index's functions and views are those of the installed release.
CREATE OR REPLACE FUNCTION pgrank.is_rendered(index_name text) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace, pgrank.release r
    WHERE (n.nspname, p.proname) = (index_name, '_definition') AND strpos(p.prosrc, format('"checksum": "%s"', r.checksum)) > 0);

-- The first template makes the tables. The others can be run again at any time, also under readers.
CREATE OR REPLACE FUNCTION pgrank.generate(index_name text, with_tables boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off AS $$
DECLARE
    scope jsonb := (SELECT pgrank.scope(i.name, i.layout) || jsonb_build_object('definition', quote_literal(jsonb_build_object(
                               'name', i.name, 'checksum', own.checksum, 'slot', own.slot,
                               'source_table', i.source_table, 'capture', i.capture, 'definition', i.definition, 'layout', i.layout)))
                    FROM pgrank.indexes i, pgrank.installation own WHERE i.name = index_name);
    kept CONSTANT text[] := ARRAY(SELECT o.identity FROM pgrank.objects(index_name) o);
    routines CONSTANT text[] := pgrank.routine_rows(index_name);
    template pgrank.templates;
BEGIN
    FOR template IN
        SELECT t.* FROM pgrank.templates t
        WHERE t.name ^@ 'index/' AND (with_tables OR t.name <> 'index/00_tables')
        ORDER BY t.name COLLATE "C"
    LOOP
        PERFORM pgrank.run_template(template.body, scope, template.name);
    END LOOP;
    PERFORM pgrank.secure(index_name, kept);
    PERFORM pgrank.retire_routines(index_name, routines);
END
$$;

-- Drops those of an index's objects whose "KIND name" matches a pattern. Nothing cascades, so an
-- object of the user's that depends on one is an error.
CREATE OR REPLACE FUNCTION pgrank.drop_objects(index_name text, pattern text DEFAULT '') RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
    dependents text;
BEGIN
    FOR statement IN
        SELECT format('DROP %s %s', kind, string_agg(identity, ', ')) FROM pgrank.objects(index_name)
        WHERE kind || ' ' || name ~ pattern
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
