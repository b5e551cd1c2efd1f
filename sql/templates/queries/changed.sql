-- A poll: the unread rows that lie past the place $3 in the table, each after its own place, which
-- is a partition and a ctid. Every row of the partitions $4 counts as unread.
SELECT concat(v.tableoid, ' ', v.ctid), {{#held , }}v.{{sql}}{{/held}}
FROM {{relation}} v
WHERE ({{> unread}} OR $4::oid[] IS NOT NULL AND v.tableoid = ANY ($4))
  AND ($3::text IS NULL OR (v.tableoid, v.ctid) > (split_part($3, ' ', 1)::oid, split_part($3, ' ', 2)::tid))
ORDER BY v.tableoid, v.ctid
