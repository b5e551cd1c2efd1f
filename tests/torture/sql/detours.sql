-- The indexes that have not gone straight from pending through building to ready, a cache that has failed,
-- and how they went.
SELECT coalesce(string_agg(name || ': ' || story, E'\n'), '')
FROM (SELECT name, kind, array_agg(state ORDER BY n) AS states, string_agg(concat(state, ' (' || reason || ')'), ', ' ORDER BY n) AS story
      FROM public.state_log
      GROUP BY name, kind) histories
WHERE CASE kind WHEN 'index' THEN states NOT IN ('{building}', '{building, ready}') ELSE 'failed' = ANY (states) END
