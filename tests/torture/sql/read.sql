-- Reads the whole of the index in the search path, in pages of $1 rows. Each page finds its first
-- rank in the tree, so a wrong count there leaves a gap or an overlap between two pages.
WITH paged AS MATERIALIZED (
    SELECT r.*
    FROM partitions p, generate_series(1, p.size, $1::bigint) first, by_rank(p.league, first, first + $1::bigint - 1) r
), counted AS MATERIALIZED (
    SELECT league, id, rank() OVER ties, dense_rank() OVER ties, row_number() OVER (PARTITION BY league ORDER BY points DESC, id)
    FROM entries
    WINDOW ties AS (PARTITION BY league ORDER BY points DESC)
), looked_up AS (
    SELECT c, (r.league, r.id, r.rank, r.dense_rank, r.row_number) AS found
    FROM (SELECT * FROM counted WHERE row_number % $1::bigint = 1) c
    LEFT JOIN rank_of(c.id) r ON true
)
SELECT coalesce(sum(points), 0)::bigint AS total,
       coalesce(sum(receipts), 0)::bigint AS receipts,
       count(*) FILTER (WHERE paged.id IS NULL OR counted.id IS NULL)
           + (SELECT count(*) FROM looked_up WHERE c IS DISTINCT FROM found) AS misplaced
FROM paged FULL JOIN counted USING (league, id, rank, dense_rank, row_number)
