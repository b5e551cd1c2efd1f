-- The planner has a free hand with a user's query and its routes, and plans for the keys at hand each time.
-- The rows of one key are read at random, and mostly from memory.
-- Needs in scope: nothing
-- Needs in SQL: a CREATE FUNCTION before it
SET plan_cache_mode = force_custom_plan
SET enable_seqscan = on
SET enable_sort = on
SET enable_bitmapscan = on
SET random_page_cost = 1.1
SET jit = off
