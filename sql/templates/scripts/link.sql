-- An index's views and functions as a separate source has them. This runs there.

{{#views}}
CREATE FOREIGN TABLE IF NOT EXISTS {{schema}}.{{view}} ({{#columns , }}{{identifier}} {{type}}{{collate}}{{/columns}})
SERVER {{server}} OPTIONS (schema_name {{index_name}}, table_name '{{view}}');
{{/views}}

-- Calls one of the index's functions on the target, and returns the text of what that does.
--
-- A connection that stays open is the session's to run anything on. So it stays only for a user
-- who could have opened it, and for any other lasts one call.
CREATE OR REPLACE FUNCTION {{schema}}._call(function_name text, literals text[]) RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
    server CONSTANT text := {{server_name}};
    query CONSTANT text := format('SELECT pgrank.require_answer(%1$L); SELECT %1$I.%2$I(%3$s)::text',
                                  {{index_name}}, function_name, array_to_string(literals, ', '));
    kept text;
BEGIN
    IF NOT has_server_privilege(session_user, server, 'USAGE') THEN
        RETURN QUERY SELECT * FROM {{dblink}}.dblink(server, query) AS (answer text);
        RETURN;
    END IF;

    -- Its name changes with the server's options, and with the role that it connects as.
    SELECT concat(s.srvname, '_', hashtext(concat(s.srvoptions, ARRAY(SELECT o FROM unnest(m.umoptions) o WHERE o ^@ 'user='))))
    INTO kept FROM pg_foreign_server s JOIN pg_user_mappings m ON (m.srvid, m.umuser) = (s.oid, 0) WHERE s.srvname = server;
    IF kept = ANY ({{dblink}}.dblink_get_connections()) THEN
        BEGIN
            RETURN QUERY SELECT * FROM {{dblink}}.dblink(kept, query) AS (answer text);
            RETURN;
        EXCEPTION WHEN connection_exception OR admin_shutdown OR crash_shutdown OR idle_session_timeout OR internal_error THEN
            PERFORM {{dblink}}.dblink_disconnect(kept);  -- it was lost since the last call
        END;
    END IF;
    PERFORM {{dblink}}.dblink_connect(kept, server);
    RETURN QUERY SELECT * FROM {{dblink}}.dblink(kept, query) AS (answer text);
END
$body$;

-- Values cross as text, in the forms that the foreign server's sessions are set to. Where those
-- get another lc_monetary, internal/admin/link/sql/money.sql gives it to these functions too.
{{#functions}}
CREATE OR REPLACE FUNCTION {{schema}}.{{function}}({{declarations}}) RETURNS {{#set}}SETOF {{/set}}{{type}}
LANGUAGE sql STABLE SECURITY DEFINER {{#set}}ROWS {{rows}}{{/set}}
SET search_path = pg_catalog, pg_temp SET datestyle = ISO SET intervalstyle = postgres SET extra_float_digits = 3
SET lc_monetary = 'C' SET xmloption = content SET array_nulls = on
{{#user_functions}}{{> in_user_path}}{{/user_functions}}{{^user_functions}}AS $body${{/user_functions}}
    SELECT answer::{{type}} FROM {{schema}}._call('{{function}}', ARRAY[{{#parameters , }}format('%L', ${{n}}){{/parameters}}]::text[]) answer;
{{#user_functions}}END{{/user_functions}}{{^user_functions}}$body${{/user_functions}};
{{/functions}}
