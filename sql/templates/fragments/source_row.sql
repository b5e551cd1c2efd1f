-- The row `r` as the user's expressions know it.
-- Needs in scope: generated, held
-- Needs in SQL: r, with the held and generated columns
(SELECT {{#held , }}r.{{column}}{{#is_domain}}::{{type}}{{/is_domain}} AS {{sql}}{{/held}}{{#generated}}, r.{{column}} AS {{sql}}{{/generated}}) source
