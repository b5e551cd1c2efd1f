-- Which of the sessions $1 have been computing a query's entries for longer than $2 and are in somebody's way.
-- $3 has the slots of the daemon's jobs, and $4 the ID that each job works on. The columns are in the order of
-- the fields of recomputation. Writer.settleQuery takes the lock that marks such a session.
WITH locks AS MATERIALIZED (
    SELECT pid, classid, objid FROM pg_locks
    WHERE (locktype, objsubid) = ('advisory', 2) AND granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())),
running AS MATERIALIZED (
    SELECT a.pid, a.query_start, i.name, i.state
    FROM pg_stat_activity a
    JOIN locks l ON l.pid = a.pid AND l.classid = hashtext('pgrank query')::oid
    JOIN pgrank.indexes i ON hashtext(i.name)::oid = l.objid
    WHERE a.pid = ANY ($1) AND a.state = 'active' AND a.query_start < now() - $2::interval)
SELECT r.pid, r.query_start, now() - r.query_start, r.name, pgrank.public_name(r.name),
       coalesce((SELECT k.recomputed_at::text FROM pgrank.recomputations k WHERE k.name = r.name), ''), waiter.job
FROM running r, LATERAL (
    -- Whoever drops, refreshes or replaces the index holds one of these locks: see pgrank.lock_index and Switch.Run.
    -- It waits for the position's row, perhaps behind another session that does.
    SELECT '' AS job FROM locks l, unnest(pg_blocking_pids(l.pid)) blocker
    WHERE l.classid IN (hashtext('pgrank index')::oid, hashtext('pgrank switch')::oid) AND l.objid = hashtext(pgrank.public_name(r.name))::oid
      AND r.pid = ANY (blocker || pg_blocking_pids(blocker))
    UNION
    -- A build that is interrupted needs a new slot itself, so two builds could go on interrupting each other.
    SELECT j.id FROM unnest($3::text[], $4::text[]) j (slot, id) JOIN pg_replication_slots s ON s.slot_name = j.slot
    WHERE r.pid = ANY (pg_blocking_pids(s.active_pid)) AND (r.state = 'ready' OR j.id = (pgrank.replacement_of(r.name)).name)) waiter
ORDER BY waiter.job
