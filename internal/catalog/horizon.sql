-- The xmin of the oldest snapshot in this database or on a standby, which may be this statement's own.
SELECT held.xmin::text
FROM (SELECT a.backend_xmin FROM pg_stat_activity a
      WHERE coalesce(a.datname = current_database(), true) AND a.backend_type IS DISTINCT FROM 'autovacuum worker'
      UNION ALL
      SELECT s.xmin FROM pg_replication_slots s
      UNION ALL
      SELECT pg_snapshot_xmin(pg_current_snapshot())::xid) held (xmin)
ORDER BY age(held.xmin) DESC NULLS LAST
LIMIT 1
