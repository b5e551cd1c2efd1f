-- The command, the functions and the time zone of the version with the ID $1.
SELECT pgrank.create_command(index_name, coalesce(i.layout -> 'table_names' ->> 0, i.source_table), pgrank.current_definition(i)),
       ARRAY(SELECT format('%I.%I(%s) RETURNS %s', index_name, p.proname, pg_get_function_arguments(p.oid), pg_get_function_result(p.oid))
             FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
             WHERE n.nspname = index_name AND p.proname = ANY (pgrank.public_functions())
             ORDER BY array_position(pgrank.public_functions(), p.proname::text)),
       coalesce(i.definition ->> 'time_zone', 'UTC')
FROM pgrank.indexes i, pgrank.public_name(i.name) index_name
WHERE i.name = $1
