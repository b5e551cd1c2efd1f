-- The whole board. Reading by pages makes the tree find each page's ranks anew.
SELECT page.rank, page.dense_rank, page.row_number, page.id, page.name, page.score
FROM generate_series(1, board.size(), 100) first, board.by_rank(first, first + 99) page
