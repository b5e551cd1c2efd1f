-- The aggregates of the group of `r`, whose counters are in `s`.
-- Needs in scope: aggregates, generated, held, identity, key, own, recomputed
-- Needs in SQL: r, a row of the input; s, its group's counters
{{#recomputed}}
SELECT {{#aggregates , }}{{sql}} AS {{name}}{{/aggregates}}
FROM (SELECT source.*
      FROM (SELECT e.* FROM {{own}}input e WHERE e.ordered AND {{e.key = r}} ORDER BY {{e.key FORWARD}}, {{e.identity FORWARD}}) r,
      LATERAL {{> source_row}}) members
{{/recomputed}}
{{^recomputed}}
SELECT {{#aggregates , }}(
    {{#counts}}s.count{{n}}{{/counts}}
    {{#seeks}}{{> sought}}{{/seeks}}
    {{#sums}}CASE WHEN s.count{{n}} > 0 THEN (
        s.sum{{n}}
        {{#decimal}}
        -- A sum has as many decimals as the longest of the values now in it.
        + ('0e-' || {{#scales_differ}}coalesce({{> sought}}, 0){{/scales_differ}}{{^scales_differ}}scale(0::{{summed}}){{/scales_differ}})::numeric
        {{/decimal}}
        {{#unbounded}}
        + (CASE WHEN s.highs{{n}} > 0 THEN 'infinity' ELSE '0' END)::{{type}}
        + (CASE WHEN s.lows{{n}} > 0 THEN '-infinity' ELSE '0' END)::{{type}}
        {{/unbounded}}
    )::{{type}} {{#averages}}/ s.count{{n}}{{/averages}} END{{/sums}}
)::{{type}} AS {{name}}{{/aggregates}}
{{/recomputed}}
