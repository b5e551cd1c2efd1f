-- The row `r` as the user's expressions know it.
-- Needs in scope: generated, held
-- Needs in SQL: r, with the held and generated columns
(SELECT {{#held , }}r.{{column}}{{as_declared}} AS {{sql}}{{/held}}{{#generated}}, r.{{column}}{{as_declared}} AS {{sql}}{{/generated}}) source
