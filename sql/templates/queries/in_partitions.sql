-- The keys of the stored rows that are from the partitions $1. Only an input that holds tableoid can run it.
SELECT {{#identity , }}e.{{sql}}{{/identity}}
FROM (SELECT {{#held , }}v.{{column}} AS {{sql}}{{/held}} FROM {{relation}} v WHERE v.keyed) e
WHERE e.tableoid = ANY ($1::oid[])
