-- Makes the extensions, the foreign server and its user mapping, and sees that they reach the target.
DO $$
DECLARE
    arguments CONSTANT jsonb := current_setting('pgrank.link');
    server CONSTANT text := arguments ->> 'server';
    options CONSTANT jsonb := arguments -> 'options';
    extension text;
    option record;
    reached text;
    reason text;
BEGIN
    -- Any schema of the application's would expose their functions to more than need them.
    FOR extension IN VALUES ('postgres_fdw'), ('dblink') EXCEPT SELECT extname FROM pg_extension LOOP
        CREATE SCHEMA IF NOT EXISTS pgrank_link;
        EXECUTE format('CREATE EXTENSION %I SCHEMA pgrank_link', extension);
    END LOOP;

    IF NOT EXISTS (SELECT FROM pg_foreign_server WHERE srvname = server) THEN
        -- Only with the target's estimates does the planner send it a join's keys.
        EXECUTE format($sql$
            CREATE SERVER %1$I FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
                use_remote_estimate 'true', updatable 'false', truncatable 'false', fetch_size '1000',
                application_name 'pgrank link', connect_timeout '10', keepalives_idle '30', tcp_user_timeout '60000',
                options '', extensions '');
            CREATE USER MAPPING FOR PUBLIC SERVER %1$I$sql$, server);
        -- Those who may read a foreign table are no superusers, and the target may ask for no password.
        IF current_setting('is_superuser')::boolean THEN
            EXECUTE format('ALTER USER MAPPING FOR PUBLIC SERVER %I OPTIONS (password_required ''false'')', server);
        END IF;
    END IF;

    -- An empty value takes an option away.
    FOR option IN
        SELECT o.key, o.value, o.key IN ('user', 'password', 'sslpassword', 'password_required') AS of_user,
               o.key IN (SELECT option_name FROM pg_options_to_table(m.umoptions || s.srvoptions)) AS present
        FROM jsonb_each_text(options) o, pg_foreign_server s JOIN pg_user_mappings m ON (m.srvid, m.umuser) = (s.oid, 0)
        WHERE s.srvname = server
    LOOP
        CONTINUE WHEN option.value = '' AND NOT option.present;
        BEGIN
            EXECUTE format('ALTER %s SERVER %I OPTIONS (%s %I %s)',
                CASE WHEN option.of_user THEN 'USER MAPPING FOR PUBLIC' END, server,
                CASE WHEN option.value = '' THEN 'DROP' WHEN option.present THEN 'SET' ELSE 'ADD' END,
                option.key, quote_literal(nullif(option.value, '')));
        EXCEPTION WHEN fdw_error OR syntax_error OR data_exception THEN  -- whose context would put the value in the log
            RAISE EXCEPTION USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, HINT = 'Give --option those of libpq or postgres_fdw.';
        END;
    END LOOP;

    BEGIN
        EXECUTE format('SELECT * FROM %s.dblink($1, $2) AS (identity text)', (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'dblink'))
        INTO reached USING server, 'SELECT concat(system_identifier, ''/'', current_database()) FROM pg_control_system()';
    EXCEPTION WHEN connection_exception OR sql_routine_exception THEN
        GET STACKED DIAGNOSTICS reason = PG_EXCEPTION_DETAIL;
        RAISE EXCEPTION 'the source''s server cannot connect to the target: %', coalesce(nullif(reason, ''), SQLERRM)
            USING ERRCODE = 'sqlclient_unable_to_establish_sqlconnection',
                  HINT = 'Pass --address with the target''s address as that server would reach it, and --option for further settings of libpq.';
    END;
    IF reached <> arguments ->> 'identity' THEN
        RAISE EXCEPTION 'from the source''s server, the address leads to database %, but the target is %', reached, arguments ->> 'identity'
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Pass --address with that of the target, or of a standby of it.';
    END IF;
EXCEPTION WHEN insufficient_privilege THEN
    RAISE EXCEPTION USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM,
        HINT = 'Give --source a role that may create the extensions postgres_fdw and dblink and a foreign server, or that made the first link.';
END
$$
