-- Writes the entry of every group, and returns the moves.
-- Needs in scope: aggregates, columns, counters, feeds_groups, generated, grouping, held, identity, key, own, recomputed, results, shifted, sort, table, watched
-- Needs in SQL: counted, a boolean
WITH shift AS ({{> every_shift}}), change AS MATERIALIZED ({{> group_changes}}), {{> write_rows}}
