-- Asks every function and view of the index in the search path. It ranks one key in $1.
WITH sampled AS MATERIALIZED (SELECT * FROM ranked WHERE row_number % 100 = 1)
SELECT format('ranked: %s', r) FROM ranked r
UNION ALL SELECT format('entries: %s', e) FROM entries e
UNION ALL SELECT format('by_key: %s', k) FROM by_key k WHERE id % $1::bigint = 0
UNION ALL SELECT format('partitions: %s', p) FROM partitions p
UNION ALL SELECT format('size(%s): %s', league, size(league)) FROM partitions
UNION ALL SELECT format('top: %s', r) FROM partitions p, top(p.league, 10) r
UNION ALL SELECT format('percentile: %s', r) FROM partitions p, percentile(p.league, 0.75) r
UNION ALL SELECT format('by_value: %s', r) FROM partitions p, by_value(p.league, 20, 90) r
UNION ALL SELECT format('count_between(%s): %s', league, count_between(league, -50, 50)) FROM partitions
UNION ALL SELECT format('by_rank(%s): %s', s.row_number, r) FROM sampled s, by_rank(s.league, s.row_number, s.row_number + 3) r
UNION ALL SELECT format('around(%s): %s', s.id, r) FROM sampled s, around(s.id, 2) r
UNION ALL SELECT format('rank_of: %s', r) FROM sampled s, rank_of(s.id) r
UNION ALL SELECT format('rank_for(%s, %s): %s', league, points, rank_for(league, points)) FROM sampled
UNION ALL SELECT format('percent_rank_of(%s): %s', id, percent_rank_of(id)) FROM sampled
UNION ALL SELECT format('cume_dist_of(%s): %s', id, cume_dist_of(id)) FROM sampled
