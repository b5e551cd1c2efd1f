-- What follows from the held columns in `v`. An expression never sees a row that fails the filter.
-- Needs in scope: computed, generated, held, where
-- Needs in SQL: v, with the held columns
SELECT f.ordered
       {{#generated}}, r.{{column}}{{/generated}}
       {{#computed}}, (SELECT {{formula}} FROM {{> source_row}} WHERE f.ordered) AS {{column}}{{/computed}}
FROM (SELECT {{#held , }}v.{{column}}{{/held}}
             {{#generated}}, (SELECT ({{formula}})::{{type}}{{collate}}
                              FROM (SELECT {{#held , }}v.{{column}}{{as_declared}} AS {{sql}}{{/held}}) source) AS {{column}}{{/generated}}
      OFFSET 0) r,
LATERAL (SELECT ({{where}}) IS TRUE AS ordered FROM {{> source_row}} OFFSET 0) f
