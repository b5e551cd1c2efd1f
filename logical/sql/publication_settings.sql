-- Sets up the transaction for one of the publication scripts. A DO block takes
-- no parameters, so its arguments travel as settings.
SELECT pg_catalog.set_config('lock_timeout', '500ms', true),
       -- Resolves every name in the catalogue, and prints tables qualified.
       pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true),
       pg_catalog.set_config('pgrank.publication', $1, true),
       pg_catalog.set_config('pgrank.tables', coalesce($2::oid[], '{}')::text, true)
