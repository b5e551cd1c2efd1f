-- With room on its own page for a row's next version, an update is about a quarter cheaper.
-- Needs in scope: columns, table
-- Needs in SQL: nothing
CREATE TABLE {{table}} (
    {{#columns}}{{column}} {{type}}{{collate}}{{^nullable}}
        {{#is_computed}}CHECK (num_nulls({{column}}) = 0 OR NOT ordered){{/is_computed}}{{^is_computed}}NOT NULL{{/is_computed}}{{/nullable}}
        {{default}},
    {{/columns}}
    keyed boolean NOT NULL DEFAULT true,
    ordered boolean NOT NULL DEFAULT true
) WITH (fillfactor = 70, {{> vacuum}});
-- Or else a publication FOR ALL TABLES would forbid its updates.
ALTER TABLE {{table}} REPLICA IDENTITY FULL;
