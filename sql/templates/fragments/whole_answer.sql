-- The query's answer.
-- Needs in scope: results, whole_query
-- Needs in SQL: $1, the clock
SELECT {{#results , }}q.{{column}}::{{base_type}}{{/results}} FROM ({{whole_query}}) q ({{#results , }}{{column}}{{/results}})
