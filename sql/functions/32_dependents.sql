-- What users have built on an index, and keeping it working when a view's columns or a function's signature
-- change. PostgreSQL can change neither in place, so the old object is renamed, and made to forward to the new one.

-- The columns that one of the public views has over a version.
CREATE OR REPLACE FUNCTION pgrank.view_columns(version pgrank.indexes, view_name text)
RETURNS TABLE (name text, type oid, modifier integer, collation_id oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT rank, 'bigint'::regtype::oid, -1, 0::oid FROM unnest(pgrank.rank_columns()) rank WHERE view_name IN ('ranked', 'by_key')
    UNION ALL
    (SELECT o ->> 'name', a.atttypid, a.atttypmod, a.attcollation
     FROM jsonb_array_elements(version.layout -> CASE view_name WHEN 'partitions' THEN 'partition_by' ELSE 'outputs' END) WITH ORDINALITY l (o, n)
     JOIN pg_attribute a ON (a.attrelid, a.attname) = (to_regclass(pgrank.own(version.name, version.layout) || 'entry'), o ->> 'column')
     ORDER BY n)
    UNION ALL
    SELECT pgrank.unused_name('size', ARRAY(SELECT t ->> 'name' FROM jsonb_array_elements(version.layout -> 'partition_by') t)), 'bigint'::regtype::oid, -1, 0::oid
    WHERE view_name = 'partitions'
$$;

-- The terms that a public function's first arguments take their types from, and most of them their names.
CREATE OR REPLACE FUNCTION pgrank.argument_terms(layout jsonb, function_name text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN pgrank.with_columns(CASE
    WHEN function_name IN ('rank_of', 'around', 'percent_rank_of', 'cume_dist_of') THEN layout -> 'key'
    WHEN function_name = 'rank_for' THEN (layout -> 'partition_by') || (layout -> 'order_by')
    WHEN function_name IN ('by_value', 'count_between') THEN (layout -> 'partition_by') || (layout -> 'order_by' -> 0 || '{"name": "low"}')
    ELSE layout -> 'partition_by' END, layout);

-- The public views and functions that a version cannot take over as they are. `compatible` says that an old
-- call of a function is also a call of the new one.
CREATE OR REPLACE FUNCTION pgrank.changed_objects(version pgrank.indexes)
RETURNS TABLE (class regclass, object oid, name text, compatible boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH known AS (
        SELECT to_regnamespace(quote_ident(pgrank.public_name(version.name))) AS home, version.layout AS new,
               (pgrank.version(version.layout #>> '{version, replaces}')).layout AS old),
    view AS (
        SELECT c.oid, c.relname,
               ARRAY(SELECT concat_ws(' ', a.attname, a.atttypid, a.atttypmod, a.attcollation) FROM pg_attribute a WHERE a.attrelid = c.oid ORDER BY a.attnum)
               <> ARRAY(SELECT concat_ws(' ', w.name, w.type, w.modifier, w.collation_id) FROM pgrank.view_columns(version, c.relname) w) AS changed
        FROM known k JOIN pg_class c ON c.relnamespace = k.home AND c.relname = ANY (pgrank.public_views())),
    function AS (
        SELECT p.oid, p.proname, p.proretset,
               jsonb_path_query_array(pgrank.argument_terms(k.old, p.proname), '$[*].name') = jsonb_path_query_array(t.terms, '$[*].name')
               AND NOT EXISTS (
                   SELECT FROM jsonb_array_elements(t.terms) WITH ORDINALITY l (term, n)
                   WHERE p.proargtypes[n - 1] IS DISTINCT FROM to_regtype(
                       CASE WHEN term ->> 'base_type' IN ('smallint', 'integer') THEN 'bigint' ELSE term ->> 'base_type' END)) AS compatible
        FROM known k JOIN pg_proc p ON p.pronamespace = k.home AND p.proname = ANY (pgrank.public_functions()),
             pgrank.argument_terms(k.new, p.proname) t (terms))
    SELECT 'pg_class'::regclass, oid, relname::text, true FROM view WHERE changed
    UNION ALL
    SELECT 'pg_proc'::regclass, oid, proname::text, compatible FROM function
    WHERE NOT compatible OR proretset AND EXISTS (SELECT FROM view WHERE relname = 'ranked' AND changed)
$$;

-- The users' objects that depend on one of an index's, directly or through objects that forward, each with
-- its parse tree if it has one, and once for each column that it uses.
CREATE OR REPLACE FUNCTION pgrank.dependents(class regclass, object oid) RETURNS TABLE (description text, used_column text, tree text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home CONSTANT text := (pg_identify_object(class, object, 0)).schema;
    direct record;
BEGIN
    FOR direct IN
        SELECT coalesce(v.tableoid, d.classid) AS class, coalesce(v.oid, d.objid) AS object, coalesce(v.relname, p.proname)::text AS name,
               coalesce(v.relnamespace, p.pronamespace)::regnamespace::text AS home,
               nullif(concat(r.ev_action, p.prosqlbody, y.polqual, y.polwithcheck), '') AS tree, array_agg(a.attname::text) AS columns
        FROM pg_depend d
        LEFT JOIN pg_rewrite r ON (d.classid, d.objid) = (r.tableoid, r.oid)
        LEFT JOIN pg_class v ON v.oid = r.ev_class
        LEFT JOIN pg_proc p ON (d.classid, d.objid) = (p.tableoid, p.oid)
        LEFT JOIN pg_policy y ON (d.classid, d.objid) = (y.tableoid, y.oid)
        LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.refobjid, nullif(d.refobjsubid, 0))
        WHERE (d.refclassid, d.refobjid, d.deptype) = (dependents.class, dependents.object, 'n')
          AND (d.refclassid, d.refobjid) IS DISTINCT FROM (v.tableoid, v.oid)
        GROUP BY 1, 2, 3, 4, 5
    LOOP
        IF (direct.home = home AND pgrank.is_ours(home, CASE direct.class WHEN 'pg_proc'::regclass THEN 'ROUTINE' END, direct.name)) IS NOT TRUE THEN
            RETURN QUERY SELECT pg_describe_object(direct.class, direct.object, 0), unnest(direct.columns), direct.tree;
        ELSIF pgrank.is_set_aside(direct.name) THEN
            RETURN QUERY SELECT * FROM pgrank.dependents(direct.class, direct.object);
        END IF;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.has_dependents(index_name text) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (
        SELECT FROM pgrank.objects(index_name) o,
                    pgrank.dependents(CASE o.kind WHEN 'VIEW' THEN 'pg_class'::regclass ELSE 'pg_proc'::regclass END,
                                      CASE o.kind WHEN 'VIEW' THEN o.identity::regclass::oid WHEN 'ROUTINE' THEN o.identity::regprocedure::oid END)
        WHERE pgrank.is_public(o.name))
$$;

-- Whether a parse tree uses values of a row type whole, and not only their columns.
CREATE OR REPLACE FUNCTION pgrank.uses_whole_rows(tree text, row_type oid) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN regexp_replace(tree, '(:funcexpr|FIELDSELECT :arg) [{](FUNCEXPR :funcid [0-9]+ :funcresulttype|VAR :varno [0-9]+ :varattno [0-9]+ :vartype) ', '', 'g')
       ~ format(':(vartype|funcresulttype) %s ', row_type);

-- Refuses a replacement that would change what a user's object gets.
CREATE OR REPLACE FUNCTION pgrank.check_dependents(version pgrank.indexes) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    index_name CONSTANT text := pgrank.public_name(version.name);
    broken text;
BEGIN
    WITH changed AS MATERIALIZED (
        SELECT o.*, coalesce(c.reltype, CASE WHEN p.proretset THEN p.prorettype END) AS row_type
        FROM pgrank.changed_objects(version) o
        LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (o.class, o.object) LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (o.class, o.object)),
    use AS (
        SELECT d.description, CASE
                   WHEN NOT o.compatible THEN format('calls %s, whose arguments would change', o.name)
                   WHEN a.attname IS NOT NULL AND NOT EXISTS (
                            SELECT FROM pgrank.view_columns(version, o.name) w
                            WHERE (w.name, w.type, w.modifier, w.collation_id) = (a.attname, a.atttypid, a.atttypmod, a.attcollation))
                   THEN format('reads column "%s", which would go or change its type', a.attname)
                   WHEN o.row_type IS NOT NULL AND pgrank.uses_whole_rows(d.tree, o.row_type) IS NOT FALSE
                   THEN format('uses whole rows of %s, whose columns would change', o.name) END AS reason
        FROM changed o CROSS JOIN pgrank.dependents(o.class, o.object) d
        LEFT JOIN pg_attribute a ON o.class = 'pg_class'::regclass AND (a.attrelid, a.attname) = (o.object, d.used_column)
        UNION ALL
        SELECT d.description, format('uses the type %s, whose columns would change', o.name)
        FROM changed o JOIN pg_type t ON t.oid = o.row_type AND o.class = 'pg_class'::regclass,
             unnest(ARRAY[t.oid, t.typarray]) type, pgrank.dependents('pg_type', type) d)
    SELECT string_agg(DISTINCT description || ' ' || reason, '; ') INTO broken
    FROM use WHERE reason IS NOT NULL;
    IF broken IS NOT NULL THEN
        PERFORM pgrank.refuse('dependent_objects_still_exist', format('cannot replace rank index "%s": %s', index_name, broken),
            format('Drop it first, and create it again after the switch. In a migration, put SELECT pgrank.refresh(%L) between the two.', index_name));
    END IF;
END
$$;

-- The select list that gives an old view's used columns from the row `r` of a new one, and NULL for the rest.
CREATE OR REPLACE FUNCTION pgrank.forwarded_columns(old regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(CASE WHEN a.attname IN (SELECT d.used_column FROM pgrank.dependents('pg_class', old) d) THEN format('r.%I', a.attname)
                           ELSE format('(SELECT NULL::%s%s WHERE false) AS %I',  -- a domain may forbid the cast of a NULL
                                       format_type(a.atttypid, a.atttypmod), ' COLLATE ' || nullif(a.attcollation, 0)::regcollation, a.attname) END,
                      ', ' ORDER BY a.attnum)
    FROM pg_attribute a WHERE a.attrelid = old
$$;

-- Has an object that was set aside forward to the one that has its name now. A function that nothing depends on
-- stays as it is, for the calls that are under way.
CREATE OR REPLACE FUNCTION pgrank.forward(index_name text, class regclass, object oid, name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    new CONSTANT text := format('%I.%I', index_name, name);
    old CONSTANT pg_proc := (SELECT p FROM pg_proc p WHERE (p.tableoid, p.oid) = (class, object));
BEGIN
    IF class = 'pg_class'::regclass THEN
        EXECUTE format('CREATE OR REPLACE VIEW %s AS SELECT %s FROM %s r', object::regclass, pgrank.forwarded_columns(object), new);
        PERFORM pgrank.copy_column_grants(object, new::regclass);
    ELSIF EXISTS (SELECT FROM pgrank.dependents(class, object)) THEN
        EXECUTE format('CREATE OR REPLACE FUNCTION %s(%s) RETURNS %s LANGUAGE sql STABLE SECURITY DEFINER %s '
                       'SET search_path = pg_catalog, pg_temp BEGIN ATOMIC SELECT %s FROM %s(%s) r; END',
            object::regproc, pg_get_function_arguments(object), pg_get_function_result(object), 'ROWS ' || nullif(old.prorows, 0),
            coalesce(pgrank.forwarded_columns((SELECT typrelid FROM pg_type WHERE oid = old.prorettype)), 'r'), new, pgrank.parameters(old.pronargs));
    END IF;
END
$$;

-- Drops the objects that were set aside and that nothing uses any more, but for those of a retired version.
CREATE OR REPLACE FUNCTION pgrank.drop_unused(index_name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old record;
BEGIN
    FOR old IN
        SELECT o.* FROM pgrank.objects(index_name) o, CAST(substring(o.name FROM '^_old([0-9]+)_') AS integer) AS version
        WHERE version IS NOT NULL AND NOT EXISTS (SELECT FROM pgrank.retired r WHERE (r.index_name, r.number) = (drop_unused.index_name, version))
        ORDER BY version, o.step
    LOOP
        CONTINUE WHEN old.kind = 'VIEW' AND EXISTS (SELECT FROM pgrank.dependents('pg_class', to_regclass(old.identity)));  -- so as not to lock it
        BEGIN
            EXECUTE format('DROP %s %s', old.kind, old.identity);
        EXCEPTION WHEN dependent_objects_still_exist THEN
            NULL;
        END;
    END LOOP;
END
$$;
