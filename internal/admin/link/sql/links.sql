-- The schemas that are links through the foreign server $1.
SELECT DISTINCT n.nspname::text
FROM pg_foreign_server s
JOIN pg_foreign_table f ON f.ftserver = s.oid
JOIN pg_class c ON c.oid = f.ftrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE s.srvname = $1 AND ('schema_name=' || n.nspname) = ANY (f.ftoptions)
ORDER BY 1
