-- The sessions of this role that wait for a lock or a standby, with columns in the order of the fields of waiting.
SELECT a.pid,
       coalesce((SELECT s.slot_name::text FROM pg_replication_slots s WHERE s.active_pid = a.pid), ''),
       CASE a.wait_event_type WHEN 'Lock' THEN 'Lock' ELSE a.wait_event END,
       concat(a.query_start, (SELECT r.sent_lsn FROM pg_stat_replication r WHERE r.pid = a.pid AND a.wait_event_type <> 'Lock')),
       (SELECT coalesce(string_agg(name, ', '), '')
        FROM regexp_split_to_table(translate(current_setting('synchronized_standby_slots', true), '" ', ''), ',') name
        WHERE NOT EXISTS (SELECT FROM pg_replication_slots s WHERE s.slot_name = name AND s.active))
FROM pg_stat_activity a
WHERE a.usename = session_user AND a.datname = current_database()
  AND (a.wait_event_type = 'Lock' OR a.wait_event IN ('SyncRep', 'WaitForStandbyConfirmation'))
