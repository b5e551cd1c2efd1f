-- The rows compared, and how many differ. Reading by pages makes the tree find each page's ranks anew.
SELECT count(*), count(*) FILTER (WHERE got IS DISTINCT FROM want)
FROM (SELECT rank() OVER ties, dense_rank() OVER ties, row_number() OVER (ORDER BY score DESC, id), id, name, score
      FROM players
      WINDOW ties AS (ORDER BY score DESC)) want
FULL JOIN (SELECT page.rank, page.dense_rank, page.row_number, page.id, page.name, page.score
           FROM generate_series(1, board.size(), 100) first, board.by_rank(first, first + 99) page) got USING (id)
