-- Samples of the entries in `run`: in each partition the first, and every `step`th after it.
-- Needs in scope: order, own, partition, partitioned, sorted, within
-- Needs in SQL: run, a relation with the sorted columns; step, a bigint
SELECT {{#partition}}e.{{column}}, {{/partition}}
       array_agg(ROW(passed, tie_start, nth_tie, {{#sorted , }}e.{{column}}{{/sorted}})::{{own}}sample ORDER BY passed)
           FILTER (WHERE passed % step = 0) AS samples,
       count(*) AS size, max(nth_tie) AS ties
FROM (SELECT {{#sorted}}e.{{column}}, {{/sorted}}
             row_number() OVER places - 1 AS passed,
             rank() OVER ties - 1 AS tie_start, dense_rank() OVER ties AS nth_tie
      FROM run e
      WINDOW places AS ({{#partitioned}}PARTITION BY {{e.partition}}{{/partitioned}} ORDER BY {{e.within FORWARD}} ROWS UNBOUNDED PRECEDING),
             ties AS ({{#partitioned}}PARTITION BY {{e.partition}}{{/partitioned}} ORDER BY {{e.order FORWARD}} ROWS UNBOUNDED PRECEDING)) e
GROUP BY {{#partition}}e.{{column}}, {{/partition}}()
HAVING count(*) > 0
