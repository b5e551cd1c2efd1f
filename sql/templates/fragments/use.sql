-- A table as the query knows it, from its copy. If narrowed, it has only the rows that some keys need.
-- Needs in scope: narrowed, overlapping, scans, table, use, visible
-- Needs in SQL: the WITH queries of the fragment scans, if narrowed
(SELECT {{#visible , }}{{column}}{{as_declared}} AS {{sql}}{{/visible}} FROM
 {{^narrowed}}{{table}} "pgrank use {{use}}" WHERE keyed AND ordered{{/narrowed}}
 {{#narrowed}}(SELECT {{#overlapping}}DISTINCT ON (tid){{/overlapping}} * FROM ({{#scans UNION ALL}} TABLE "pgrank scan {{number}}" {{/scans}}) r) r{{/narrowed}})
