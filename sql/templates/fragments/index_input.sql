-- The B-trees that the daemon finds the rows of an input by.
-- Needs in scope: identity, input_table, partition_columns, prefix
-- Needs in SQL: a PL/pgSQL block
CREATE UNIQUE INDEX {{prefix}}input_identity ON {{input_table}} ({{#identity , }}{{column}}{{/identity}}) WITH (fillfactor = 70) WHERE keyed;
{{#partition_columns}}
CREATE INDEX {{prefix}}input_partition ON {{input_table}} ({{column}}) WHERE keyed;
{{/partition_columns}}
