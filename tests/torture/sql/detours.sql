-- The indexes that have not gone straight from pending through building to ready, and how they went.
SELECT coalesce(string_agg(name || ': ' || story, E'\n'), '')
FROM (SELECT name, array_agg(state ORDER BY n) AS states, string_agg(concat(state, ' (' || reason || ')'), ', ' ORDER BY n) AS story
      FROM public.state_log
      GROUP BY name) histories
WHERE states NOT IN ('{building}', '{building, ready}')
