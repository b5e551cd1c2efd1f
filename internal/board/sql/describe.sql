-- The index or cache named $1, or else $2. The columns are named as the fields of Index.
--
-- It uses only what "index grant" lets a role read, and works on the catalog of every release.
SELECT s.name, s.kind, s.state, coalesce(to_jsonb(s) ->> 'waiting_for', '') AS waiting_for,
       coalesce(arguments.lists -> 'size', '[]') AS partition, coalesce(arguments.lists -> 'rank_of', '[]') AS key,
       (SELECT coalesce(jsonb_agg(jsonb_build_object(
                   'Name', a.attname, 'Type', format_type(t.oid, -1), 'OID', t.oid::bigint, 'Category', t.typcategory) ORDER BY a.attnum), '[]')
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
        WHERE c.relnamespace = n.oid AND c.relname = 'ranked' AND a.attnum > 3) AS columns  -- after the three ranks
FROM pgrank.status s
LEFT JOIN pg_namespace n ON n.nspname = s.name AND s.kind = 'index',
LATERAL (
    SELECT jsonb_object_agg(p.proname, (
               SELECT coalesce(jsonb_agg(jsonb_build_object(
                          'Name', a.name, 'Type', format_type(t.oid, -1), 'OID', t.oid::bigint, 'Category', t.typcategory) ORDER BY a.place), '[]')
               FROM unnest(p.proargnames, p.proargtypes::oid[]) WITH ORDINALITY a (name, type, place) JOIN pg_type t ON t.oid = a.type)) AS lists
    FROM pg_proc p
    WHERE p.pronamespace = n.oid AND p.proname IN ('size', 'rank_of')) arguments
WHERE s.name IN ($1::text, $2::text)
ORDER BY s.name = $1 DESC
LIMIT 1
