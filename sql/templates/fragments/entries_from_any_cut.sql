-- The same for a cut of any kind. Setting up the other kinds' scans costs more than running a short
-- one, so the hot paths branch on the kind instead.
-- Needs in scope: fetched, kinds, order, own, partition, sort, tie, value
-- Needs in SQL: cut, a _bucket
{{#kinds UNION ALL}}
SELECT * FROM ({{> entries_from_cut}}) e WHERE cut.kind = {{kind}}
{{/kinds}}
