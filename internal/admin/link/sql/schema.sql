-- Makes, renews or, given no script, removes one link. Nothing cascades, so an object of the user's
-- that depends on what has to go is an error.
DO $$
DECLARE
    arguments CONSTANT jsonb := current_setting('pgrank.link');
    index_name CONSTANT text := arguments ->> 'name';
    label CONSTANT text := 'Link to a rank index, of shape ' || (arguments ->> 'shape');
    home CONSTANT oid := to_regnamespace(quote_ident(index_name));
    tables CONSTANT text := format('%1$I.entries, %1$I.partitions, %1$I.by_key, %1$I.ranked', index_name);
    functions CONSTANT text := (SELECT string_agg(format('%I.%I', index_name, f), ', ') FROM jsonb_array_elements_text(arguments -> 'functions') f);
    grants text;
    dependents text;
BEGIN
    IF home IS NULL THEN
        EXECUTE format('CREATE SCHEMA %I', index_name);
    ELSIF NOT arguments -> 'links' ? index_name THEN
        RAISE EXCEPTION 'the source has a schema "%" already, which is no link to this target', index_name
            USING ERRCODE = 'duplicate_schema',
                  HINT = 'Rename it, or create the index under another name. If it is a link to a target that is gone, drop it.';
    END IF;

    SELECT string_agg(format('GRANT %s ON %s %I.%I TO %s%s;', a.privilege_type, o.kind, index_name, o.name,
               coalesce(nullif(a.grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN a.is_grantable THEN ' WITH GRANT OPTION' END), ' ')
    INTO grants
    FROM (SELECT 'TABLE', relname, relowner, relacl FROM pg_class WHERE relnamespace = home AND relkind = 'f'
          UNION ALL
          SELECT 'FUNCTION', proname, proowner, proacl FROM pg_proc WHERE pronamespace = home AND arguments -> 'functions' ? proname
         ) o (kind, name, owner, acl), aclexplode(o.acl) a
    WHERE a.grantee <> o.owner;

    IF home IS NOT NULL AND (label = obj_description(home, 'pg_namespace')) IS NOT TRUE THEN
        EXECUTE format('DROP FUNCTION IF EXISTS %s, %I._call; DROP FOREIGN TABLE IF EXISTS %s', functions, index_name, tables);
    END IF;
    IF arguments ->> 'script' IS NULL THEN
        EXECUTE format('DROP SCHEMA %I', index_name);
        RETURN;
    END IF;

    EXECUTE arguments ->> 'script';
    EXECUTE format('COMMENT ON SCHEMA %I IS %L', index_name, label);
    EXECUTE format('REVOKE ALL ON %s FROM PUBLIC; REVOKE ALL ON FUNCTION %s, %I._call FROM PUBLIC; %s', tables, functions, index_name, grants);
    IF arguments ->> 'readers' <> '' THEN
        EXECUTE format('GRANT USAGE ON SCHEMA %2$I TO %1$s; GRANT SELECT ON %3$s TO %1$s; GRANT EXECUTE ON FUNCTION %4$s TO %1$s',
            arguments ->> 'readers', index_name, tables, functions);
    END IF;
EXCEPTION
    WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
        RAISE EXCEPTION 'other objects on the source depend on the link: %', replace(dependents, E'\n', '; ')
            USING ERRCODE = SQLSTATE, HINT = 'Drop them or move them first.';
    WHEN insufficient_privilege OR read_only_sql_transaction THEN
        RAISE EXCEPTION USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, HINT = format(
            'Run "replicator link %s%I" with a --source that is the primary, as the role that links.',
            CASE WHEN arguments ->> 'script' IS NULL THEN '--remove ' END, index_name);
END
$$
