-- The indexes that have not gone straight from pending through building to ready, a cache that has failed,
-- and how they went. A replacement is stale, for no reason, during each attempt to switch to it.
SELECT coalesce(string_agg(name || ': ' || story, E'\n'), '')
FROM (SELECT name, kind, string_agg(concat(state, ' (' || reason || ')'), ', ' ORDER BY n) AS story, bool_or(state = 'failed') AS failed
      FROM public.state_log
      GROUP BY name, kind) histories
WHERE CASE WHEN kind = 'cache' THEN failed
           WHEN name ^@ 'pg_' THEN story !~ '^building(, stale, building)*(, stale(, ready)?)?$'
           ELSE story NOT IN ('building', 'building, ready') END
