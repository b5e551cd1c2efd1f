-- A ranked row. Function bodies use this type, since the name `ranked` can pass to another version while they run.
DO $body$
BEGIN
    CREATE TYPE {{own}}row AS (rank bigint, dense_rank bigint, row_number bigint, {{#outputs , }}{{identifier}} {{type}}{{/outputs}});
EXCEPTION WHEN duplicate_object THEN
    NULL;
END
$body$;
