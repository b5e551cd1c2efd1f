-- A table as the query knows it, from its copy. If narrowed, it has only the rows that some keys need.
-- A COALESCE then hides the statistics of the column that narrows it. They would have the planner expect hardly
-- any row of two such tables to match, and join the rest in nested loops.
-- Needs in scope: narrowed, overlapping, paths, shared, table, use, visible
-- Needs in SQL: $2, an array of keys, and $3, whether NULL is one, if narrowed
(SELECT {{#visible , }}{{#matched}}coalesce{{/matched}}({{column}}){{as_declared}} AS {{sql}}{{/visible}} FROM
{{^narrowed}}{{table}} "pgrank use {{use}}" WHERE keyed AND ordered{{/narrowed}}
{{#narrowed}}(SELECT {{#overlapping}}DISTINCT ON (ctid){{/overlapping}} * FROM ({{#paths UNION ALL}}
    {{> steps}}
    SELECT {{gives}} FROM {{shared}}t{{copy}}_input
    WHERE keyed AND ordered AND ({{matches}} {{equals}} ANY ($2) {{#nulls}}OR $3 AND {{matches}} IS NULL{{/nulls}})
    {{#steps}}){{/steps}}
{{/paths}}) reached) needed{{/narrowed}})
