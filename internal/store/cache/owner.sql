-- The fields of keyspace.Owner, for the slot $1. A WAL file's name starts with its timeline, which the
-- control file tells only after a checkpoint.
SELECT pg_catalog.concat_ws('/', $1::pg_catalog.text, system_identifier, pg_catalog.current_database()),
       CASE WHEN pg_catalog.pg_is_in_recovery() THEN ''
            ELSE pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_lsn()), 8) END,
       pg_catalog.clock_timestamp()
FROM pg_catalog.pg_control_system()
