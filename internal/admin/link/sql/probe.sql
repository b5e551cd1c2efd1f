-- Sees that the foreign server's sessions get their settings, and that its role may read the index of every link.
DO $$
DECLARE
    arguments CONSTANT jsonb := current_setting('pgrank.link');
    question CONSTANT text := format(
        'SELECT current_user, nspname FROM pg_namespace WHERE %L::jsonb ? nspname AND NOT has_schema_privilege(oid, ''USAGE'') LIMIT 1',
        arguments -> 'links');
    dblink_schema CONSTANT regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'dblink');
    shapes text;
    denied record;
BEGIN
    EXECUTE format('SELECT * FROM %s.dblink($1, $2) AS (shapes text)', dblink_schema)
    INTO shapes USING arguments ->> 'server', 'SELECT current_setting(''pgrank.link_shapes'', true)';
    IF coalesce(shapes, '') = '' AND arguments -> 'links' <> '[]' THEN
        RAISE EXCEPTION 'the link''s settings do not reach the target: a pooler or a proxy drops startup parameters'
            USING ERRCODE = 'invalid_parameter_value',
                  HINT = 'Pass --address with a direct address of the target, or that of a proxy that forwards the parameter "options".';
    END IF;

    FOR denied IN EXECUTE format('SELECT * FROM %s.dblink($1, $2) AS (role name, index name)', dblink_schema)
                  USING arguments ->> 'server', question
    LOOP
        RAISE EXCEPTION 'role "%" of the target may not read index "%"', denied.role, denied.index
            USING ERRCODE = 'insufficient_privilege', HINT = format('Run "replicator index grant %I %I".', denied.index, denied.role);
    END LOOP;
END
$$
