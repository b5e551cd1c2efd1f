-- Sets up the foreign server's sessions on the target: they only read, print values in forms that
-- any session reads back exactly, and name the shapes that the links were made for.
DO $$
DECLARE
    arguments CONSTANT jsonb := current_setting('pgrank.link');
    shapes CONSTANT text := (
        SELECT string_agg(substring(obj_description(oid, 'pg_namespace') FROM 'of shape (\w+)$'), ',' ORDER BY nspname)
        FROM pg_namespace WHERE arguments -> 'links' ? nspname);
BEGIN
    EXECUTE format('ALTER SERVER %I OPTIONS (SET options %L)', arguments ->> 'server',
        '-c default_transaction_read_only=on -c default_transaction_isolation=repeatable\ read '
        '-c datestyle=ISO -c intervalstyle=postgres -c extra_float_digits=3 -c lc_monetary=C -c xmloption=content -c array_nulls=on '
        '-c pgrank.link_shapes=' || shapes);
END
$$
