-- What decides whether pgrank can work on this server with the slot $1 and the publication $2, with
-- columns named as the fields of facts.
SELECT current_setting('server_version_num')::integer / 10000 AS version,
       pg_is_in_recovery() AS standby,
       current_setting('default_transaction_read_only')::boolean AS read_only,
       quote_ident(current_user) AS role,
       quote_ident(current_database()) AS database,
       has_database_privilege(current_database(), 'CREATE') AS may_create,
       EXISTS (SELECT FROM pg_publication WHERE pubname = $2) AS has_publication,
       EXISTS (SELECT FROM pg_publication WHERE pubname = $2 AND NOT pg_has_role(pubowner, 'USAGE')) AS others_publication,
       current_setting('wal_level') AS wal_level,
       current_setting('max_replication_slots')::integer AS max_slots,
       (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> $1 AND NOT slot_name ^@ ($1 || '_')) AS other_slots,
       current_setting('max_wal_senders')::integer AS max_senders,
       (SELECT count(*) FROM pg_stat_replication r
        WHERE NOT EXISTS (SELECT FROM pg_replication_slots s WHERE s.active_pid = r.pid AND s.slot_name ^@ $1)
          AND r.application_name <> current_setting('application_name')) AS other_senders,
       current_setting('max_slot_wal_keep_size') AS wal_keep_size,
       current_setting('synchronous_standby_names') AS synchronous_standbys
