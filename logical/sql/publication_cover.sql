-- The first reason why the publication $1 cannot have the table with OID $2, or would not send every
-- change of it under the OID of the partition that it was made to. The columns are those of a
-- CoverError. It takes no lock.
WITH RECURSIVE member (oid) AS (
    SELECT $2::oid
    UNION ALL
    SELECT i.inhrelid FROM member m JOIN pg_catalog.pg_inherits i ON i.inhparent = m.oid
    WHERE (SELECT relispartition FROM pg_catalog.pg_class WHERE oid = i.inhrelid)
),
-- Read as JSON, since some columns came with later versions.
publication AS (SELECT p.*, to_jsonb(p) ->> 'pubgencols' AS generates FROM pg_catalog.pg_publication p WHERE pubname = $1),
listed AS (
    SELECT r.prrelid, jsonb_strip_nulls(to_jsonb(r)) ?| '{prqual, prattrs}' AS narrowed
    FROM publication p JOIN pg_catalog.pg_publication_rel r ON r.prpubid = p.oid JOIN member m ON m.oid = r.prrelid
),
leaf AS (
    SELECT c.oid, c.relreplident <> 'f' AND i.indkey IS NULL AS nameless,
           ARRAY(SELECT a.attgenerated FROM pg_catalog.pg_attribute a
                 WHERE a.attrelid = c.oid AND a.attgenerated <> '' AND (c.relreplident = 'f' OR a.attnum = ANY (i.indkey))) AS generated
    FROM member JOIN pg_catalog.pg_class c USING (oid)
    LEFT JOIN pg_catalog.pg_index i
           ON i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
          AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
    WHERE c.relkind = 'r'
)
SELECT format(r.cause, $1, r.subject::regclass), format(r.sql, $1, r.subject::regclass), r.advice, r.harms
FROM (SELECT) always LEFT JOIN publication p ON true,
LATERAL (VALUES
    (1, (SELECT oid FROM pg_catalog.pg_class WHERE oid = $2 AND (relkind NOT IN ('r', 'p') OR relpersistence <> 'p')), false,
        '%2$s is not a logged table, so it cannot be published', '', 'Choose one that is'),
    (2, (SELECT min(oid) FROM leaf WHERE nameless), true,
        'table %2$s has no replica identity, so publishing it makes its updates fail', '',
        'Give it a primary key that is not deferrable, or run ALTER TABLE ... REPLICA IDENTITY USING INDEX'),
    (3, (SELECT min(oid) FROM leaf WHERE 'v' = ANY (generated)), true,
        'the replica identity of table %2$s has a virtual column, so publishing it makes its updates fail', '',
        'Choose a replica identity without that column'),
    (4, (SELECT $2 WHERE p.oid IS NULL), false, 'publication %1$I does not exist', 'CREATE PUBLICATION %1$I', ''),
    (5, (SELECT min(oid) FROM leaf WHERE 's' = ANY (generated) AND p.generates <> 's'), true,
        'publication %1$I leaves out a generated column of the replica identity of table %2$s, which makes its updates fail',
        'ALTER PUBLICATION %1$I SET (publish_generated_columns = stored)', ''),
    (6, (SELECT $2 WHERE p.puballtables), false,
        'publication %1$I is for all tables, so a table can leave it and come back unseen', '', 'Use a publication that names its tables'),
    (7, (SELECT $2 WHERE NOT (p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate)), false,
        'publication %1$I leaves some kinds of change out', 'ALTER PUBLICATION %1$I SET (publish = ''insert, update, delete, truncate'')', ''),
    (8, (SELECT $2 WHERE p.pubviaroot), false,
        'publication %1$I hides which partition a change was made to', 'ALTER PUBLICATION %1$I SET (publish_via_partition_root = false)', ''),
    (9, (SELECT $2 WHERE $2 NOT IN (SELECT prrelid FROM listed)), false,
        'publication %1$I does not name table %2$s', 'ALTER PUBLICATION %1$I ADD TABLE %2$s', ''),
    (10, (SELECT min(prrelid) FROM listed WHERE narrowed), false,
        'publication %1$I has a row filter or a column list for %2$s',
        'ALTER PUBLICATION %1$I DROP TABLE %2$s; ALTER PUBLICATION %1$I ADD TABLE %2$s', '')
) r (place, subject, harms, cause, sql, advice)
WHERE r.subject IS NOT NULL
ORDER BY r.place
LIMIT 1
