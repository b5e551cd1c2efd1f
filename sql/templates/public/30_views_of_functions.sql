SELECT pgrank.define_view({{index_name}}, 'by_key', $body$
SELECT r.rank, r.dense_rank, r.row_number, {{#outputs , }}e.{{column}} AS {{identifier}}{{/outputs}}
FROM {{own}}entry e, {{schema}}.rank_of({{#key , }}e.{{column}}{{/key}}) r
WHERE {{> guard}} AND e.keyed AND e.ordered
$body$);
