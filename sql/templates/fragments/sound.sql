-- Whether the other columns of the input's row `v` follow from its held ones.
-- Needs in scope: computed, derived, generated, held, where
-- Needs in SQL: v, a row of the input
SELECT record_image_eq(ROW({{#derived}}v.{{column}}::{{base_type}}, {{/derived}}v.ordered),
                       ROW({{#derived}}d.{{column}}::{{base_type}}, {{/derived}}d.ordered))
FROM ({{> derived}}) d
