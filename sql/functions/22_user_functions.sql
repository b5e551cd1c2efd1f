-- A user's function whose body is a string looks its names up and reads its literals when it runs, under its caller's
-- settings. An index that can call one has a `search_path` and `settings` in its layout: see templates/fragments/as_user.sql.

-- The schemas of such functions, among those given and those that they or the types' checks are known to call.
CREATE OR REPLACE FUNCTION pgrank.function_schemas(functions oid[], types oid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT 16384 <= ANY (functions || types) THEN  -- all are PostgreSQL's own
        RETURN '[]';
    END IF;
    RETURN (
        WITH RECURSIVE reached (class, object) AS (
            SELECT 'pg_proc'::regclass::oid, unnest(functions)
            UNION
            SELECT 'pg_type'::regclass::oid, unnest(types)
            UNION
            SELECT next.* FROM reached r, LATERAL (
                SELECT d.refclassid, d.refobjid FROM pg_depend d
                WHERE (d.classid, d.objid) = (r.class, r.object) AND d.refclassid = ANY ('{pg_proc, pg_type, pg_operator}'::regclass[])
                UNION ALL
                SELECT c.tableoid, c.oid FROM pg_constraint c WHERE r.class = 'pg_type'::regclass AND c.contypid = r.object
                UNION ALL
                SELECT r.class, a.atttypid FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid
                WHERE r.class = 'pg_type'::regclass AND t.oid = r.object) next
            WHERE r.object >= 16384)
        SELECT coalesce(jsonb_agg(DISTINCT n.nspname), '[]')
        FROM reached r
        JOIN pg_proc p ON r.class = 'pg_proc'::regclass AND p.oid = r.object
        JOIN pg_language l ON l.oid = p.prolang
        JOIN pg_namespace n ON n.oid = p.pronamespace
        WHERE p.oid >= 16384 AND l.lanname NOT IN ('c', 'internal') AND p.prosqlbody IS NULL
          AND NOT EXISTS (SELECT FROM unnest(p.proconfig) setting WHERE setting ^@ 'search_path='));
END
$$;

-- The schemas in which such functions look names up: those of the source's session, and then their own.
CREATE OR REPLACE FUNCTION pgrank.user_schemas(source jsonb, function_schemas jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN pgrank.join_schemas(source -> 'session' -> 'schemas', function_schemas);

-- The SET clauses under which such functions read their literals as the session with these settings does.
CREATE OR REPLACE FUNCTION pgrank.setting_clauses(settings jsonb) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    IF settings IS NULL THEN
        RETURN '';
    END IF;
    RETURN (SELECT string_agg(format('SET %I = %L', key, value), ' ' ORDER BY key)
            FROM jsonb_each_text(settings - pgrank.lacking_settings(jsonb_build_object('settings', settings))));
END
$$;
