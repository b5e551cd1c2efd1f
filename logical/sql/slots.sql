-- Every logical slot, with columns named as the fields of Slot.
SELECT slot_name::text AS name,
       plugin::text,
       database::text,
       database = pg_catalog.current_database() AS local,
       active,
       temporary,
       wal_status IS NOT DISTINCT FROM 'lost' AS lost,
       coalesce(confirmed_flush_lsn, '0/0') AS confirmed,
       -- greatest ignores the NULL of a slot that has no position.
       greatest(wal.head - restart_lsn, 0)::bigint AS retained_bytes,
       greatest(wal.head - confirmed_flush_lsn, 0)::bigint AS lag_bytes
FROM pg_catalog.pg_replication_slots,
     (SELECT CASE WHEN pg_catalog.pg_is_in_recovery()
                  THEN pg_catalog.pg_last_wal_replay_lsn()
                  ELSE pg_catalog.pg_current_wal_lsn()
             END) AS wal (head)
WHERE slot_type = 'logical'
ORDER BY slot_name
