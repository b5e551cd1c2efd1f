-- Its rows for some keys. Any others come of incomplete tables.
-- Needs in scope: base_type, column, equals, hash, hashed, narrowed_query, results, scans, shared
-- Needs in SQL: $1, the clock; $2, an array of keys; $3, whether NULL is one
{{> scans}}
SELECT {{#results , }}q.{{column}}::{{base_type}}{{/results}} FROM ({{narrowed_query}}) q ({{#results , }}{{column}}{{/results}})
WHERE q.{{column}}::{{base_type}} {{equals}} ANY ($2) OR $3 AND q.{{column}} IS NULL
