-- Of the first $2 rows after the key $1: their number, their checksum and, if there are that many, the last key.
SELECT d.rows, d.checksum, last.*
FROM (SELECT k.* FROM (SELECT $1::jsonb AS key) given, LATERAL {{> given_key}} k) after
CROSS JOIN LATERAL (
    SELECT count(*) AS rows,
           sum(hashtextextended(ROW({{#held , }}e.{{column}}{{/held}})::text COLLATE "C", e.sound::integer)) AS checksum
    FROM ({{> rows_after}} LIMIT $2::integer) e) d
LEFT JOIN LATERAL (SELECT {{#identity , }}e.{{column}}{{/identity}} FROM ({{> rows_after}}) e OFFSET $2::integer - 1 LIMIT 1) last ON true
