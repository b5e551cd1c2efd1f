-- The views of format 1 stay as they were released, since a change to a view makes an upgrade wait for its readers.
SELECT pgrank.define_view({{index_name}}, 'entries', $body$
SELECT {{#outputs , }}e.{{column}} AS {{identifier}}{{/outputs}}
FROM {{own}}entry e
WHERE {{> guard}} AND {{#slotted}}EXISTS (SELECT WHERE e.keyed AND e.ordered){{/slotted}}{{^slotted}}e.keyed AND e.ordered{{/slotted}}
$body$);

SELECT pgrank.define_view({{index_name}}, 'partitions', $body$
SELECT {{#partition}}b.{{column}}::{{type}}{{collate}} AS {{identifier}}, {{/partition}}
       root.entries[cardinality(root.entries)]{{#slotted}}::bigint{{/slotted}} AS {{size_name}}
FROM {{own}}bucket b
{{#slotted}}CROSS JOIN LATERAL (SELECT n.entries FROM {{own}}node n WHERE n.id = b.id {{> newest}} LIMIT 1) root{{/slotted}}
{{^slotted}}JOIN {{own}}node root USING (id){{/slotted}}
WHERE {{> guard}} AND {{#slotted}}EXISTS (SELECT WHERE b.kind = 0){{/slotted}}{{^slotted}}b.kind = 0{{/slotted}}
$body$);

-- A filter on the rank ends each partition's scan early. The planner does not price that in, but
-- a LIMIT that it cannot evaluate makes it prefer the index. Where equal values are identical, a
-- partition column comes from the bucket, so that a filter on it picks partitions.
SELECT pgrank.define_view({{index_name}}, 'ranked', $body$
SELECT r.rank, r.dense_rank, r.row_number,
       {{#outputs , }}{{#from_bucket}}b.{{column}}::{{type}}{{collate}}{{/from_bucket}}{{^from_bucket}}r.{{column}}{{/from_bucket}} AS {{identifier}}{{/outputs}}
FROM {{own}}bucket b,
LATERAL (
    SELECT rank() OVER ties, dense_rank() OVER ties, row_number() OVER places, e.*
    FROM (SELECT e.*, {{#within , }}{{e.term}} AS term{{n}}{{/within}}
          FROM {{own}}entry e
          WHERE e.ordered AND {{e.partition = b}}
          ORDER BY {{e.sort FORWARD}}
          LIMIT (SELECT NULL::bigint)) e
    WINDOW ties AS (ORDER BY {{#order , }}term{{n}} {{direction}}{{/order}} ROWS UNBOUNDED PRECEDING),
           places AS (ORDER BY {{#within , }}term{{n}} {{direction}}{{/within}} ROWS UNBOUNDED PRECEDING)
) r
WHERE {{> guard}} AND b.kind = 0
$body$);
