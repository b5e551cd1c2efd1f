-- Drops the foreign server, and the password with it, once no table uses it. Once there is no foreign
-- server at all, the extensions that were made for links go too.
DO $$
DECLARE
    server CONSTANT text := current_setting('pgrank.link')::jsonb ->> 'server';
    extension text;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_foreign_server s WHERE s.srvname = server AND NOT EXISTS (SELECT FROM pg_foreign_table WHERE ftserver = s.oid)) THEN
        RETURN;
    END IF;
    EXECUTE format('DROP SERVER %I CASCADE', server);
    IF EXISTS (SELECT FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw WHERE w.fdwname IN ('postgres_fdw', 'dblink_fdw')) THEN
        RETURN;
    END IF;
    BEGIN
        FOR extension IN SELECT extname FROM pg_extension WHERE extname IN ('postgres_fdw', 'dblink') AND extnamespace = to_regnamespace('pgrank_link') LOOP
            EXECUTE format('DROP EXTENSION %I', extension);
        END LOOP;
        DROP SCHEMA IF EXISTS pgrank_link;
    EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
        NULL;  -- somebody else made them, or has come to use them
    END;
END
$$
