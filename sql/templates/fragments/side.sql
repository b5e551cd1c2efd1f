-- The rows of the source or of the side tables. One is sound if its other columns follow from these.
-- Needs in scope: computed, derived, derives, fn, generated, held, relation, stored, user_functions, where
-- Needs in SQL: nothing
{{^stored}}
(SELECT {{#held}}v.{{sql}} AS {{column}}, {{/held}}true AS sound FROM {{relation}} v)
{{/stored}}
{{#stored}}
(SELECT {{#held}}v.{{column}}, {{/held}}
        {{^derives}}v.ordered{{/derives}}
        {{#derives}}{{#user_functions}}{{fn}}sound(v.*){{/user_functions}}{{^user_functions}}({{> sound}}){{/user_functions}}{{/derives}} AS sound
 FROM {{relation}} v WHERE v.keyed)
{{/stored}}
