-- Sets up the foreign server's sessions on the target: they only read, print values in forms that
-- the source reads back exactly, and name the shapes that the links were made for. A condition
-- on a column whose type is an extension's goes to the target only if the server lists that extension.
DO $$
DECLARE
    arguments CONSTANT jsonb := current_setting('pgrank.link');
    monetary CONSTANT text := current_setting('pgrank.link_monetary');  -- see money.sql
    shapes CONSTANT text := (
        SELECT string_agg(substring(obj_description(oid, 'pg_namespace') FROM 'of shape (\w+)$'), ',' ORDER BY nspname)
        FROM pg_namespace WHERE arguments -> 'links' ? nspname);
    extensions CONSTANT text := (
        SELECT coalesce(string_agg(quote_ident(e.extname), ',' ORDER BY e.extname), '') FROM pg_extension e
        WHERE e.oid IN (
            SELECT d.refobjid
            FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute a ON a.attrelid = c.oid
            JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = ('pg_type'::regclass, a.atttypid, 'e')
            WHERE arguments -> 'links' ? n.nspname AND c.relkind = 'f'));
BEGIN
    EXECUTE format('ALTER SERVER %I OPTIONS (SET extensions %L, SET options %L)', arguments ->> 'server', extensions,
        '-c lock_timeout=10s -c default_transaction_read_only=on -c default_transaction_isolation=repeatable\ read '
        '-c datestyle=ISO -c intervalstyle=postgres -c extra_float_digits=3 -c xmloption=content -c array_nulls=on '
        -- postgres_fdw asks for this encoding too, but in a startup parameter that some proxies drop.
        '-c client_encoding=' || getdatabaseencoding() ||
        ' -c lc_monetary=' || replace(monetary, ' ', '\ ') || ' -c pgrank.link_shapes=' || shapes);
END
$$
