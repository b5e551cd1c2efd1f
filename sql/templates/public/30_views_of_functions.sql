-- The planner can leave out a join to one aggregated row, so a query that uses no rank computes none.
-- Before PostgreSQL 16 it would not with the guard above that join.
SELECT pgrank.define_view({{index_name}}, 'by_key', $body$
SELECT r.rank, r.dense_rank, r.row_number, {{#outputs , }}e.{{column}} AS {{identifier}}{{/outputs}}
{{#slotted}}
FROM (SELECT {{#fetching_all}}{{fetched}}{{/fetching_all}} FROM {{own}}entry e WHERE {{> guard}} AND EXISTS (SELECT WHERE e.keyed AND e.ordered)) e
LEFT JOIN LATERAL (SELECT min(r.rank) AS rank, min(r.dense_rank) AS dense_rank, min(r.row_number) AS row_number
                   FROM {{schema}}.rank_of({{#key , }}e.{{column}}{{/key}}) r) r ON true
{{/slotted}}
{{^slotted}}
FROM {{own}}entry e, {{schema}}.rank_of({{#key , }}e.{{column}}{{/key}}) r
WHERE {{> guard}} AND e.keyed AND e.ordered
{{/slotted}}
$body$);
