-- Adds `new_rows`, which have the held columns, to the table in scope, and counts nothing.
-- Needs in scope: columns, computed, derived, derives, generated, held, table, where
-- Needs in SQL: new_rows, a relation with the held columns
INSERT INTO {{table}} ({{#columns}}{{column}}, {{/columns}}ordered)
SELECT {{#held}}v.{{column}}, {{/held}}{{#derived}}d.{{column}}, {{/derived}}{{#derives}}d.ordered{{/derives}}{{^derives}}true{{/derives}}
FROM new_rows v {{#derives}}, LATERAL ({{> derived}}) d{{/derives}}
