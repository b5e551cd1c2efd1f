-- The rows of an answer and the entries that differ, side by side, in the form that write_rows takes.
-- Needs in scope: columns, key, own, watched
-- Needs in SQL: answer, a WITH query of rows with their seals; held, one of entries with their tids
SELECT held.tid, a.seal IS NOT NULL AS adds, true AS differs, held.ordered AS was_ordered, a.seal IS NOT NULL AS ordered,
       {{#watched}}held.{{column}} AS held_{{column}}, {{/watched}}a.*
FROM answer a FULL JOIN held ON {{a.key = held}}
WHERE held.tid IS NULL OR record_image_ne(ROW({{#columns , }}held.{{column}}::{{base_type}}{{/columns}}),
                                          ROW({{#columns , }}a.{{column}}::{{base_type}}{{/columns}}))
