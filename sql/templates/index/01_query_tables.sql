{{#from_query}}
-- An index on a query keeps a copy of the columns that it uses of each table. Its entries are the query's
-- answer over those copies.
{{#inputs}}
{{> table}}
{{> change_type}}
-- A row coming to (+1) or leaving (-1) the copy.
CREATE TYPE {{own}}shift AS (diff integer, {{#watched , }}{{column}} {{base_type}}{{collate}}{{/watched}});
{{/inputs}}

{{#answer}}{{> table}}{{/answer}}

-- A row of the query.
CREATE TYPE {{own}}result AS ({{#results , }}{{column}} {{base_type}}{{collate}}{{/results}});

-- The values of the routed column of the key whose entries are yet to be computed again, which no reader
-- ever sees. NULL stands for all.
CREATE TABLE {{own}}touched (keys text[]) WITH ({{> vacuum}});
ALTER TABLE {{own}}touched REPLICA IDENTITY FULL;
{{/from_query}}
