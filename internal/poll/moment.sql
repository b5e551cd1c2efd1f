-- What must be read before a poll's snapshot is taken, with columns named as the fields of Moment.
-- $1 is the look-back. It stands in for the transactions that this role cannot see: those of other
-- roles, without pg_read_all_stats, and on a standby all of them.
SELECT concat_ws('/', s.system_identifier, c.timeline_id, current_database()) AS lineage,
       CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END AS lsn,
       now() AS as_of,
       least(now(), a.oldest, CASE WHEN a.hidden OR pg_is_in_recovery() THEN now() - $1::interval END) AS horizon
FROM pg_control_system() s, pg_control_checkpoint() c,
     (SELECT min(xact_start) FILTER (WHERE backend_type NOT IN ('autovacuum worker', 'walsender')) AS oldest,
             bool_or(usesysid IS NOT NULL AND (backend_type IS NULL OR state = 'disabled')) AS hidden
      FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()) a
