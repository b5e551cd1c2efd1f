-- The rows whose other columns do not follow from their held ones, with what those should be.
SELECT v.ctid AS tid, d.*
FROM {{input_table}} v, LATERAL ({{> derived}} OFFSET 0) d
WHERE record_image_ne(ROW({{#derived}}v.{{column}}::{{base_type}}, {{/derived}}v.ordered),
                      ROW({{#derived}}d.{{column}}::{{base_type}}, {{/derived}}d.ordered))
