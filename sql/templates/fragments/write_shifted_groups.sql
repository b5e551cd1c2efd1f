-- Writes the entries of the groups that `shifts` touch, and returns the moves.
WITH shift AS (SELECT * FROM unnest(shifts)), change AS MATERIALIZED ({{> group_changes}}), {{> write_rows}}
