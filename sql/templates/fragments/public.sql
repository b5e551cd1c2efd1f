-- Needs in scope: nothing
-- Needs in SQL: a CREATE FUNCTION before it
LANGUAGE plpgsql STABLE SECURITY DEFINER
{{> steady}}
-- A parallel plan would take the rungs of a ladder in any order, and start workers for every call.
SET max_parallel_workers_per_gather = 0
