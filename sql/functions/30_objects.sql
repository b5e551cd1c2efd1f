-- Making, remaking and removing the objects in an index's schema. Names that start with an
-- underscore are its workings; the rest is what users call, grant and build views on.

-- The first template makes the tables. The others can be run again at any time.
CREATE OR REPLACE FUNCTION pgrank.generate(index_name text, with_tables boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off AS $$
DECLARE
    scope jsonb := (SELECT pgrank.scope(i.name, i.layout) FROM pgrank.indexes i WHERE i.name = index_name);
    template text;
BEGIN
    PERFORM pgrank.drop_objects(index_name, '^FUNCTION _(?!answers$)');  -- their signatures are free to change
    FOR template IN
        SELECT t.body FROM pgrank.templates t
        WHERE t.name ^@ 'index/' AND (with_tables OR t.name <> 'index/00_tables')
        ORDER BY t.name COLLATE "C"
    LOOP
        PERFORM pgrank.run_template(template, scope);
    END LOOP;
    EXECUTE format('REVOKE ALL ON ALL FUNCTIONS IN SCHEMA %I FROM PUBLIC', index_name);
END
$$;

-- Drops the objects whose "KIND name" matches a pattern, in the order of their
-- dependencies. Nothing cascades, so an object of the user's that depends on one is an error.
CREATE OR REPLACE FUNCTION pgrank.drop_objects(index_name text, pattern text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    namespace oid := to_regnamespace(quote_ident(index_name));
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP %s %s', kind, string_agg(identity, ', '))
        FROM (SELECT CASE WHEN c.relname = 'by_key' THEN 1 WHEN c.relkind = 'v' THEN 3 WHEN c.relkind = 'r' THEN 5 ELSE 6 END,
                     CASE c.relkind WHEN 'v' THEN 'VIEW' WHEN 'r' THEN 'TABLE' ELSE 'TYPE' END, c.oid::regclass::text, c.relname
              FROM pg_class c WHERE c.relnamespace = namespace AND c.relkind IN ('v', 'r', 'c')
              UNION ALL
              SELECT CASE WHEN p.proname = '_answers' THEN 4 ELSE 2 END, 'FUNCTION', p.oid::regprocedure::text, p.proname
              FROM pg_proc p WHERE p.pronamespace = namespace
              UNION ALL
              SELECT 7, 'DOMAIN', t.oid::regtype::text, t.typname FROM pg_type t WHERE t.typnamespace = namespace AND t.typtype = 'd'
              UNION ALL
              SELECT 8, 'COLLATION', c.oid::regcollation::text, c.collname FROM pg_collation c WHERE c.collnamespace = namespace
        ) o (step, kind, identity, name)
        WHERE kind || ' ' || name ~ pattern
        GROUP BY step, kind
        ORDER BY step
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.public_views() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN '{entries, partitions, by_key, ranked}'::text[];

CREATE OR REPLACE FUNCTION pgrank.public_functions() RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN '{rank_of, top, by_rank, by_value, around, percentile, rank_for, size, count_between, percent_rank_of, cume_dist_of}'::text[];

CREATE OR REPLACE FUNCTION pgrank.drop_all_objects(index_name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    dependents text;
BEGIN
    PERFORM pgrank.drop_objects(index_name,
        format('^\w+ (_.*|%s)$', array_to_string(pgrank.public_views() || pgrank.public_functions(), '|')));
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
    PERFORM pgrank.refuse('dependent_objects_still_exist',
        format('other objects depend on rank index "%s": %s', index_name, replace(dependents, E'\n', '; ')), 'Drop them first.');
END
$$;

-- What users see of a layout. While it stays the same, so can their views and grants.
CREATE OR REPLACE FUNCTION pgrank.signature(layout jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN jsonb_build_array(layout -> 'locale', jsonb_path_query_array(layout, '$.key[*].name'), (
    SELECT jsonb_agg(jsonb_build_array(o -> 'name', o -> 'type', o -> 'collation') ORDER BY n)
    FROM jsonb_array_elements(pgrank.with_columns(layout -> 'outputs', layout)) WITH ORDINALITY l (o, n)));

-- The layout of an index for its table as that is now, which is NULL if it is gone.
CREATE OR REPLACE FUNCTION pgrank.replan(i pgrank.indexes, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    IF source IS NULL THEN
        PERFORM pgrank.refuse('undefined_table', format('table %s no longer exists on the source', i.source_table),
            'Create it again, or drop the index.');
    END IF;
    RETURN pgrank.plan_layout(i.definition, source, (i.layout -> 'bucket_size')::integer, (i.layout -> 'fanout')::integer);
END
$$;

-- Fits an index to its table as the table is now, before a build or repair. If the layout no longer
-- fits, the side tables are made anew, and the index gives no answers until they are filled.
CREATE OR REPLACE FUNCTION pgrank.refit(index_name text, source jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored pgrank.indexes := (SELECT i FROM pgrank.indexes i WHERE i.name = index_name);
    fitting jsonb := pgrank.replan(stored, source);
    readers regrole[];
    view_name text;
BEGIN
    UPDATE pgrank.indexes i
    SET layout = fitting, table_oid = (source ->> 'oid')::oid,
        state = CASE WHEN i.state = 'stale' AND i.layout = fitting THEN 'stale' ELSE 'building' END
    WHERE i.name = index_name;
    IF fitting = stored.layout THEN
        RETURN;
    END IF;

    readers := ARRAY(SELECT a.grantee FROM pg_namespace n, aclexplode(n.nspacl) a
                     WHERE n.nspname = index_name AND a.grantee NOT IN (0, n.nspowner));
    IF pgrank.signature(fitting) = pgrank.signature(stored.layout) THEN
        -- The views stay, emptied so that they let go of the side tables.
        FOREACH view_name IN ARRAY pgrank.public_views() LOOP
            EXECUTE (
                SELECT format('CREATE OR REPLACE VIEW %s AS SELECT %s', a.attrelid::regclass,
                              string_agg(format('NULL::%s%s AS %I', format_type(a.atttypid, a.atttypmod),
                                                ' COLLATE ' || nullif(a.attcollation, 0)::regcollation, a.attname), ', ' ORDER BY a.attnum))
                FROM pg_attribute a WHERE a.attrelid = format('%I.%I', index_name, view_name)::regclass
                GROUP BY a.attrelid);
        END LOOP;
        PERFORM pgrank.drop_objects(index_name, '^\w+ _(?!default$)');
    ELSE
        PERFORM pgrank.drop_all_objects(index_name);
    END IF;
    PERFORM pgrank.generate(index_name, true);
    PERFORM pgrank.grant_index(index_name, reader::text) FROM unnest(readers) reader;
END
$$;
