-- Who holds the lock that the server process $1 waits for.
SELECT pg_catalog.concat(
           'process ', pid,
           ' (' || nullif(pg_catalog.concat_ws(', ', 'user ' || usename,
                                               'application ' || nullif(application_name, '')), '') || ')',
           -- NULL, and so left out, unless we may see that user's activity.
           ', in a transaction since ' || pg_catalog.date_trunc('second', xact_start)::text)
FROM pg_catalog.pg_stat_activity
WHERE pid = ANY (pg_catalog.pg_blocking_pids($1))

UNION ALL

-- A prepared transaction has no process, so it is found by its ID.
SELECT pg_catalog.format('prepared transaction %L in database %I', prepared.gid, prepared.database)
FROM pg_catalog.pg_locks AS wanted
JOIN pg_catalog.pg_prepared_xacts AS prepared ON prepared.transaction = wanted.transactionid
WHERE wanted.pid = $1 AND NOT wanted.granted
