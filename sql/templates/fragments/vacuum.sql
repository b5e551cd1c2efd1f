-- Reads step over dead rows, so clear them early. Giving space back would lock the readers out.
-- Needs in scope: nothing
-- Needs in SQL: the WITH list of a CREATE TABLE
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
