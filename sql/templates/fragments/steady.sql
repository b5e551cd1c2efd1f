-- A plan is made once and must stay right at any size, so leave the planner no choice but the index.
-- Needs in scope: nothing
-- Needs in SQL: a CREATE FUNCTION before it
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
