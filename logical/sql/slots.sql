-- Every logical slot, or only this database's slot $1, with columns named as the fields of slotRow.
SELECT slot_name::text AS name,
       plugin::text,
       database::text,
       database = pg_catalog.current_database() AS local,
       active,
       temporary,
       wal_status IS NOT DISTINCT FROM 'lost' AS lost,
       coalesce(confirmed_flush_lsn, '0/0') AS confirmed,
       coalesce(restart_lsn, '0/0') AS restart
FROM pg_catalog.pg_replication_slots
WHERE slot_type = 'logical' AND ($1::text IS NULL OR slot_name = $1 AND database = pg_catalog.current_database())
ORDER BY slot_name
