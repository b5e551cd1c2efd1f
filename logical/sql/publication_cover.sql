-- The first reason why the publication $1 would not send every change of the table with OID $2, each
-- under the OID of the table or partition that it was made to, and the SQL that mends it.
WITH RECURSIVE member (oid) AS (
    SELECT $2::oid
    UNION ALL
    SELECT i.inhrelid FROM member m JOIN pg_catalog.pg_inherits i ON i.inhparent = m.oid
),
listed AS (
    -- Row filters and column lists came with PostgreSQL 15.
    SELECT r.prrelid, jsonb_strip_nulls(to_jsonb(r)) ?| '{prqual, prattrs}' AS narrowed
    FROM pg_catalog.pg_publication p JOIN pg_catalog.pg_publication_rel r ON r.prpubid = p.oid JOIN member m ON m.oid = r.prrelid
    WHERE p.pubname = $1
)
SELECT format(reason.cause, $1, $2::regclass, narrowed.name), format(reason.fix, $1, $2::regclass, narrowed.name)
FROM (SELECT min(prrelid)::regclass FROM listed WHERE narrowed) narrowed (name)
LEFT JOIN pg_catalog.pg_publication p ON p.pubname = $1,
LATERAL (VALUES
    (1, p.oid IS NULL, 'publication %1$I does not exist', 'CREATE PUBLICATION %1$I FOR TABLE %2$s'),
    (2, p.puballtables, 'publication %1$I is for all tables, so a table can leave it and come back unseen', ''),
    (3, NOT (p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate), 'publication %1$I leaves some kinds of change out',
        'ALTER PUBLICATION %1$I SET (publish = ''insert, update, delete, truncate'')'),
    (4, p.pubviaroot, 'publication %1$I hides which partition a change was made to',
        'ALTER PUBLICATION %1$I SET (publish_via_partition_root = false)'),
    (5, $2 NOT IN (SELECT prrelid FROM listed), 'publication %1$I does not name table %2$s', 'ALTER PUBLICATION %1$I ADD TABLE %2$s'),
    (6, narrowed.name IS NOT NULL, 'publication %1$I has a row filter or a column list for %3$s',
        'ALTER PUBLICATION %1$I DROP TABLE %3$s; ALTER PUBLICATION %1$I ADD TABLE %3$s')
) reason (place, holds, cause, fix)
WHERE reason.holds
ORDER BY reason.place
LIMIT 1
