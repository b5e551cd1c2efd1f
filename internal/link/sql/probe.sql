-- Sees that the foreign server's role may read the index of every link.
DO $$
DECLARE
    arguments CONSTANT jsonb := current_setting('pgrank.link');
    question CONSTANT text := format(
        'SELECT current_user, nspname FROM pg_namespace WHERE %L::jsonb ? nspname AND NOT has_schema_privilege(oid, ''USAGE'') LIMIT 1',
        arguments -> 'links');
    denied record;
BEGIN
    FOR denied IN EXECUTE format('SELECT * FROM %s.dblink($1, $2) AS (role name, index name)',
                                 (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'dblink'))
                  USING arguments ->> 'server', question
    LOOP
        RAISE EXCEPTION 'role "%" of the target may not read index "%"', denied.role, denied.index
            USING ERRCODE = 'insufficient_privilege', HINT = format('Run "replicator index grant %I %I".', denied.index, denied.role);
    END LOOP;
END
$$
