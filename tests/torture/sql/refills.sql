-- How often the cache went stale, for each reason.
SELECT coalesce(string_agg(format('%s times as %s', times, reason), '; ' ORDER BY times DESC), 'never')
FROM (SELECT reason, count(*) AS times FROM public.state_log WHERE kind = 'cache' AND state = 'stale' GROUP BY reason) reasons
