-- The row `r` as the user's expressions know it.
(SELECT {{#held , }}r.{{column}}{{#is_domain}}::{{type}}{{/is_domain}} AS {{sql}}{{/held}}{{#generated}}, r.{{column}} AS {{sql}}{{/generated}}) source
