-- The rows of the source or of the side tables. One is sound if its other columns follow from these.
{{^stored}}
(SELECT {{#held}}v.{{sql}} AS {{column}}, {{/held}}true AS sound FROM {{relation}} v)
{{/stored}}
{{#stored}}
(SELECT {{#held}}v.{{column}}, {{/held}}
        {{^derives}}v.ordered{{/derives}}
        {{#derives}}(SELECT record_image_eq(ROW({{#derived}}v.{{column}}::{{base_type}}, {{/derived}}v.ordered),
                                            ROW({{#derived}}d.{{column}}::{{base_type}}, {{/derived}}d.ordered))
                     FROM ({{> derived}}) d){{/derives}} AS sound
 FROM {{relation}} v WHERE v.keyed)
{{/stored}}
