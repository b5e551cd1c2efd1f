-- Replacing views and routines while they are in use.

-- Locks a view against its readers, and not the tables under it as LOCK TABLE would.
CREATE OR REPLACE FUNCTION pgrank.lock_view(view regclass) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('ALTER VIEW %s OWNER TO %s', view, (SELECT c.relowner::regrole FROM pg_class c WHERE c.oid = view));
END
$$;

-- Creates or replaces a view. Replacing one waits for its readers and makes later readers wait, so this
-- leaves a view alone if it would stay the same, and otherwise waits only briefly.
CREATE OR REPLACE FUNCTION pgrank.define_view(schema_name text, view_name text, query text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '500ms' AS $$
DECLARE
    qualified CONSTANT text := format('%I.%I', schema_name, view_name);
    candidate CONSTANT text := format('%I._candidate', schema_name);
    unchanged boolean;
BEGIN
    IF to_regclass(qualified) IS NOT NULL THEN
        EXECUTE format('CREATE VIEW %s AS %s', candidate, query);
        unchanged := pg_get_viewdef(to_regclass(candidate)) = pg_get_viewdef(to_regclass(qualified));
        EXECUTE format('DROP VIEW %s', candidate);
    END IF;
    IF unchanged IS NOT TRUE THEN
        EXECUTE format('CREATE OR REPLACE VIEW %s AS %s', qualified, query);
    END IF;
END
$$;

-- "$1, $2" and so on.
CREATE OR REPLACE FUNCTION pgrank.parameters(count integer) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN array_to_string(ARRAY(SELECT '$' || n FROM generate_series(1, count) n), ', ');

-- Removes those of pgrank's routines in a schema that have not been defined again. `before` has the oid,
-- xmin and ctid of each routine's earlier catalog row. If such a routine has a new signature, its grants go to that.
-- A routine that a user's object depends on stays, out of the way of calls by name.
CREATE OR REPLACE FUNCTION pgrank.retire_routines(schema_name text, before text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    retired CONSTANT oid[] := ARRAY(
        SELECT p.oid FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
        WHERE n.nspname = schema_name AND concat_ws(' ', p.oid, p.xmin, p.ctid) = ANY (before) AND pgrank.is_ours(schema_name, 'ROUTINE', p.proname));
    needed oid[];
    old pg_proc;
    successor regprocedure;
    statement text;
BEGIN
    IF retired = '{}' THEN
        RETURN;
    END IF;
    WITH RECURSIVE used (routine) AS (
        SELECT d.refobjid FROM pg_depend d
        WHERE d.refclassid = 'pg_proc'::regclass AND d.refobjid = ANY (retired) AND NOT (d.classid = d.refclassid AND d.objid = ANY (retired))
        UNION
        SELECT d.refobjid FROM used JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_proc'::regclass, used.routine, d.classid)
        WHERE d.refobjid = ANY (retired))
    SELECT coalesce(array_agg(routine), '{}') INTO needed FROM used;

    FOR old IN SELECT * FROM pg_proc p WHERE p.oid = ANY (retired) LOOP
        SELECT p.oid INTO successor FROM pg_proc p WHERE (p.pronamespace, p.proname) = (old.pronamespace, old.proname) AND p.oid <> ALL (retired);
        CONTINUE WHEN NOT FOUND;
        FOR statement IN SELECT pgrank.grant_statement(a.privilege_type, 'ROUTINE ' || successor, a.grantee, a.is_grantable)
                         FROM aclexplode(old.proacl) a WHERE a.grantee <> old.proowner LOOP
            EXECUTE statement;
        END LOOP;
        PERFORM pgrank.set_aside(old) WHERE old.oid = ANY (needed);
    END LOOP;

    SELECT 'DROP ROUTINE ' || string_agg(r::regprocedure::text, ', ') INTO statement FROM unnest(retired) r WHERE r <> ALL (needed);
    EXECUTE coalesce(statement, '');
END
$$;

-- Renames a function, and has it call whichever function now has its name. An extension lets go of
-- it, so that a dump has the function along with the objects that depend on it.
CREATE OR REPLACE FUNCTION pgrank.set_aside(old pg_proc) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('ALTER FUNCTION %s RENAME TO %I', old.oid::regprocedure, format('_%s_%s', old.proname, old.pronargs));
    EXECUTE format('CREATE OR REPLACE FUNCTION %s(%s) RETURNS %s LANGUAGE sql %s AS %L',
        old.oid::regproc, pg_get_function_arguments(old.oid), pg_get_function_result(old.oid),
        CASE old.provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' ELSE 'VOLATILE' END,
        format('SELECT * FROM %s.%I(%s)', old.pronamespace::regnamespace, old.proname, pgrank.parameters(old.pronargs)));
    IF EXISTS (SELECT FROM pg_depend d WHERE (d.classid, d.objid, d.deptype) = ('pg_proc'::regclass, old.oid, 'e')) THEN
        EXECUTE format('ALTER EXTENSION pgrank DROP FUNCTION %s', old.oid::regprocedure);
    END IF;
END
$$;
