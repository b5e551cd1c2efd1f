-- Whether a statement has been waiting for a table that our session $1 has locked. The application's
-- reads queue behind such a statement. A short wait is left to end by itself, as it does between pages.
SELECT CASE WHEN EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1 AND xact_start < now() - patience)
            THEN EXISTS (SELECT FROM pg_locks
                         WHERE locktype = 'relation' AND NOT granted AND waitstart < now() - patience AND $1 = ANY (pg_blocking_pids(pid)))
            ELSE false END
FROM CAST('400 ms' AS interval) patience
