-- The least or greatest value of a column in the group of `r`.
-- Needs in scope: highest, identity, key, own, sought
-- Needs in SQL: r, with the group's key
(SELECT e.{{sought}} FROM {{own}}input e
 WHERE e.ordered AND {{e.key = r}} AND e.{{sought}} IS NOT NULL
 ORDER BY {{#highest}}{{e.key BACKWARD}}, e.{{sought}} DESC, {{e.identity BACKWARD}}{{/highest}}
          {{^highest}}{{e.key FORWARD}}, e.{{sought}}, {{e.identity FORWARD}}{{/highest}}
 LIMIT 1)
