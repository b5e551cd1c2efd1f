-- Written by: go test ./sql -update
-- Comments are left out, and so are statements that an earlier shape in shapes_test.go has.

/* all */
SELECT e.c1, e.c2 FROM
(SELECT v.id AS c1, v.score AS c2, true AS sound FROM public.scores v)
 e

/* changed */
SELECT concat(v.tableoid, ' ', v.ctid), v.id, v.score
FROM public.scores v
WHERE (
($1::xid IS NULL OR age(v.xmin) BETWEEN 0 AND (SELECT age($1::xid)))
AND ($2::text IS NULL OR v.updated_at > $2::text::timestamp with time zone)
 OR $4::oid[] IS NOT NULL AND v.tableoid = ANY ($4))
  AND ($3::text IS NULL OR (v.tableoid, v.ctid) > (split_part($3, ' ', 1)::oid, split_part($3, ' ', 2)::tid))
ORDER BY v.tableoid, v.ctid

/* digest */
SELECT d.rows, d.checksum, last.*
FROM (SELECT k.* FROM (SELECT $1::jsonb AS key) given, LATERAL
(SELECT (given.key ->> (1 - 1))::bigint AS c1 OFFSET 0)
 k) after
CROSS JOIN LATERAL (
    SELECT count(*) AS rows,
           sum(hashtextextended(ROW(e.c1, e.c2)::text COLLATE "C", e.sound::integer)) AS checksum
    FROM (
(SELECT e.* FROM
(SELECT v.id AS c1, v.score AS c2, true AS sound FROM public.scores v)
 e WHERE $1::jsonb IS NULL ORDER BY (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.* FROM
(SELECT v.id AS c1, v.score AS c2, true AS sound FROM public.scores v)
 e WHERE $1::jsonb IS NOT NULL AND (e.c1) > (after.c1) ORDER BY (e.c1) ASC NULLS LAST)
 LIMIT $2::integer) e) d
LEFT JOIN LATERAL (SELECT e.c1 FROM (
(SELECT e.* FROM
(SELECT v.id AS c1, v.score AS c2, true AS sound FROM public.scores v)
 e WHERE $1::jsonb IS NULL ORDER BY (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.* FROM
(SELECT v.id AS c1, v.score AS c2, true AS sound FROM public.scores v)
 e WHERE $1::jsonb IS NOT NULL AND (e.c1) > (after.c1) ORDER BY (e.c1) ASC NULLS LAST)
) e OFFSET $2::integer - 1 LIMIT 1) last ON true

/* in_partitions */
SELECT e.id
FROM (SELECT v.c1 AS id, v.c2 AS score FROM public.scores v WHERE v.keyed) e
WHERE e.tableoid = ANY ($1::oid[])

/* latest */
SELECT
    (SELECT least(max(v.updated_at), given.time::timestamp with time zone)
             FROM public.scores v)::text
FROM (SELECT $1::timestamptz AS time) given

/* lookup */
SELECT given.place - 1, e.*
FROM jsonb_array_elements($1::jsonb) WITH ORDINALITY given (key, place),
LATERAL
(SELECT (given.key ->> (1 - 1))::bigint AS c1 OFFSET 0)
 k,
LATERAL (SELECT * FROM
(SELECT v.id AS c1, v.score AS c2, true AS sound FROM public.scores v)
 e WHERE ((e.c1) = (k.c1)) LIMIT 1) e

/* page */
SELECT e.*
FROM (SELECT k.* FROM (SELECT $1::jsonb AS key) given, LATERAL
(SELECT (given.key ->> (1 - 1))::bigint AS c1 OFFSET 0)
 k) after,
     (SELECT k.* FROM (SELECT $3::jsonb AS key) given, LATERAL
(SELECT (given.key ->> (1 - 1))::bigint AS c1 OFFSET 0)
 k) through,
LATERAL (SELECT * FROM (
(SELECT e.* FROM
(SELECT v.id AS c1, v.score AS c2, true AS sound FROM public.scores v)
 e WHERE $1::jsonb IS NULL ORDER BY (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.* FROM
(SELECT v.id AS c1, v.score AS c2, true AS sound FROM public.scores v)
 e WHERE $1::jsonb IS NOT NULL AND (e.c1) > (after.c1) ORDER BY (e.c1) ASC NULLS LAST)
 LIMIT $2::integer) e WHERE $3::jsonb IS NULL OR ((e.c1) <= (through.c1)) OFFSET 0) e

/* unread */
SELECT given.place - 1
FROM jsonb_array_elements($3::jsonb) WITH ORDINALITY given (key, place),
LATERAL
(SELECT (given.key ->> (1 - 1))::bigint AS c1 OFFSET 0)
 k,
LATERAL (SELECT FROM public.scores v, LATERAL (SELECT v.id AS c1) e
         WHERE ((e.c1) = (k.c1)) AND
($1::xid IS NULL OR age(v.xmin) BETWEEN 0 AND (SELECT age($1::xid)))
AND ($2::text IS NULL OR v.updated_at > $2::text::timestamp with time zone)
 LIMIT 1) found
