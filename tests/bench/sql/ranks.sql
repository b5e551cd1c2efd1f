SELECT rank() OVER ties, dense_rank() OVER ties, row_number() OVER (ORDER BY score DESC, id), id, name, score
FROM players
WINDOW ties AS (ORDER BY score DESC)
