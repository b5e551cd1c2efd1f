-- Its rows for some keys. Any others come of incomplete tables.
-- Needs in scope: base_type, column, equals, narrowed_query, results
-- Needs in SQL: $1, the clock; $2, an array of keys; $3, whether NULL is one
SELECT {{#results , }}q.{{column}}::{{base_type}}{{/results}} FROM (SELECT * FROM ({{narrowed_query}}) q OFFSET 0) q ({{#results , }}{{column}}{{/results}})
WHERE q.{{column}}::{{base_type}} {{equals}} ANY ($2) OR $3 AND q.{{column}} IS NULL
