-- Ends a statement that makes some entries equal to an answer. Returns their moves, and whether it has counted
-- them, which it does for up to `countable` entries.
-- Needs in scope: columns, feeds_groups, key, own, shared_fn, sort, table, watched
-- Needs in SQL: answer and held, as for differences; countable, a bigint
difference AS MATERIALIZED (
    {{> differences}}),
change AS (
    SELECT d.*, (SELECT count(*) <= countable FROM difference) AS counted FROM difference d),
{{> write_rows}},
(SELECT count(*) <= countable FROM difference) AS counted
WHERE (SELECT {{shared_fn}}refuse_duplicates() FROM answer a GROUP BY {{#key , }}a.{{column}}{{/key}} HAVING count(*) > 1 LIMIT 1) IS NULL
