-- Needs in scope: nothing
-- Needs in SQL: a CREATE FUNCTION before it
{{> steady}}
SET enable_bitmapscan = off
SET work_mem = '32MB'
-- Workers may help to sort, but the rungs of a ladder must come in order.
SET enable_parallel_append = off
