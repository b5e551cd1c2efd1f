-- The rows of both indexes that are compared, and how many differ. Reading by pages makes the tree find each page's ranks anew.
WITH expected (index, id, name, score) AS (
    SELECT 'board', id, name, score FROM players
    UNION ALL
    SELECT 'league', t.id, t.name, sum(p.score)
    FROM teams t JOIN members m ON m.team_id = t.id JOIN players p ON p.id = m.player_id
    GROUP BY t.id)
SELECT count(*), count(*) FILTER (WHERE got IS DISTINCT FROM want)
FROM (SELECT index, rank() OVER ties, dense_rank() OVER ties, row_number() OVER (PARTITION BY index ORDER BY score DESC, id), id, name, score
      FROM expected
      WINDOW ties AS (PARTITION BY index ORDER BY score DESC)) want
FULL JOIN (SELECT 'board' AS index, page.* FROM generate_series(1, board.size(), 100) first, board.by_rank(first, first + 99) page
           UNION ALL
           SELECT 'league', * FROM league.top(league.size())) got USING (index, id)
