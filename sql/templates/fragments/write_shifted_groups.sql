-- Writes the entries of the groups that `shifts` touch, and returns the moves.
-- Needs in scope: aggregates, columns, counters, feeds_groups, generated, grouping, held, identity, key, own, recomputed, results, sort, table, watched
-- Needs in SQL: shifts, an array of _shift; counted, a boolean
WITH shift AS (SELECT * FROM unnest(shifts)), change AS MATERIALIZED ({{> group_changes}}), {{> write_rows}}
