-- What must be read before a poll's snapshot is taken, with columns named as the fields of serverState.
-- $1 is the look-back. It stands in for the transactions that this role cannot see: those of other
-- roles, without pg_read_all_stats, and on a standby all of them.
SELECT s.system_identifier::text AS system,
       current_database()::text AS database,
       pg_postmaster_start_time() AS started,
       pg_is_in_recovery() AS standby,
       pg_current_snapshot()::text AS snapshot,
       now() AS as_of,
       least(now(), a.oldest, CASE WHEN a.hidden OR pg_is_in_recovery() THEN now() - $1::interval END) AS horizon
FROM pg_control_system() s,
     (SELECT min(xact_start) FILTER (WHERE backend_type NOT IN ('autovacuum worker', 'walsender')) AS oldest,
             bool_or(usesysid IS NOT NULL AND (backend_type IS NULL OR state = 'disabled')) AS hidden
      FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()) a
