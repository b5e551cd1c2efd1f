-- What answers.sql must give, by the defining query in the search path.
WITH ranked AS MATERIALIZED (
    SELECT rank() OVER ties, dense_rank() OVER ties, row_number() OVER (PARTITION BY league ORDER BY points DESC, id), *
    FROM entries
    WINDOW ties AS (PARTITION BY league ORDER BY points DESC)
), shares AS (
    SELECT id, row_number, percent_rank() OVER ties, cume_dist() OVER ties
    FROM ranked
    WINDOW ties AS (PARTITION BY league ORDER BY points DESC)
), sampled AS (
    SELECT * FROM ranked WHERE row_number % 100 = 1
), partitions AS (
    SELECT league, count(*) AS size FROM entries GROUP BY league
)
SELECT format('ranked: %s', r) FROM ranked r
UNION ALL SELECT format('entries: %s', e) FROM entries e
UNION ALL SELECT format('by_key: %s', r) FROM ranked r WHERE id % $1::bigint = 0
UNION ALL SELECT format('partitions: %s', p) FROM partitions p
UNION ALL SELECT format('size(%s): %s', league, size) FROM partitions
UNION ALL SELECT format('top: %s', r) FROM ranked r WHERE row_number <= 10
UNION ALL SELECT format('percentile: %s', r) FROM ranked r JOIN partitions p USING (league) WHERE row_number = ceil(0.75 * p.size)
UNION ALL SELECT format('by_value: %s', r) FROM ranked r WHERE points BETWEEN 20 AND 90
UNION ALL SELECT format('count_between(%s): %s', league, count(*) FILTER (WHERE points BETWEEN -50 AND 50)) FROM entries GROUP BY league
UNION ALL SELECT format('by_rank(%s): %s', s.row_number, r)
          FROM (SELECT *, row_number + generate_series(0, 3) AS near FROM sampled) s
          JOIN ranked r ON (r.league, r.row_number) = (s.league, s.near)
UNION ALL SELECT format('around(%s): %s', s.id, r)
          FROM (SELECT *, row_number + generate_series(-2, 2) AS near FROM sampled) s
          JOIN ranked r ON (r.league, r.row_number) = (s.league, s.near)
UNION ALL SELECT format('rank_of: %s', s) FROM sampled s
UNION ALL SELECT format('rank_for(%s, %s): %s', league, points, rank) FROM sampled
UNION ALL SELECT format('percent_rank_of(%s): %s', id, percent_rank) FROM shares WHERE row_number % 100 = 1
UNION ALL SELECT format('cume_dist_of(%s): %s', id, cume_dist) FROM shares WHERE row_number % 100 = 1
