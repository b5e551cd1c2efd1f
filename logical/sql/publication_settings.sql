-- Sets up the transaction for one of the publication scripts. A DO block takes
-- no parameters, so its arguments travel as settings.
--
-- An autovacuum gives way only to one who has waited for deadlock_timeout. A
-- script may wait that long: it asks for one table's SHARE UPDATE EXCLUSIVE
-- lock, behind which no read or write queues, and holds no other table's.
SELECT pg_catalog.set_config('lock_timeout', least(setting::bigint + 500, 2147483647)::text, true),
       -- Resolves every name in the catalogue, and prints tables qualified.
       pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true),
       pg_catalog.set_config('pgrank.publication', $1, true),
       pg_catalog.set_config('pgrank.table', $2::oid::text, true)
FROM pg_catalog.pg_settings
WHERE name = 'deadlock_timeout'
