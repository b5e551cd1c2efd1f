SELECT coalesce(string_agg(format('%s, process %s: %s for %s, waits for %s %s: %s', application_name, pid, state, now() - state_change,
                                  wait_event, pg_blocking_pids(pid), left(regexp_replace(query, '\s+', ' ', 'g'), 100)), E'\n'), '')
FROM pg_stat_activity
WHERE application_name LIKE 'daemon%'
