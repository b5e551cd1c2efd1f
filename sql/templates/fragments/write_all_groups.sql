-- Writes the entry of every group, and returns the moves.
WITH shift AS ({{> every_shift}}), change AS MATERIALIZED ({{> group_changes}}), {{> write_rows}}
