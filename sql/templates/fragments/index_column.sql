-- Needs in scope: collate, column, direction, nullable, own, term
-- Needs in SQL: a CREATE INDEX on the column's table
{{#nullable}}{{.term}}{{/nullable}}{{^nullable}}{{column}}{{collate}}{{/nullable}} {{direction}}
