-- A poll: the unread rows that lie past the place $3 in the table, each after its own place.
SELECT v.ctid, {{#held , }}v.{{sql}}{{/held}}
FROM {{relation}} v
WHERE {{> unread}} AND ($3::tid IS NULL OR v.ctid > $3::tid)
ORDER BY v.ctid
