-- All that can change a consumer's rows of one table, or cut it off from them, without a word in the stream.
-- The columns are in the order of the fields of TableFacts. It runs on the source and takes no lock on the table.
--
-- The table is the first of these that is one: the name $1 that it was given by, the OID $2 that it last had,
-- and the name $3 that it last had. $4 is the columns in use, or NULL for all that there may be, and $5 the publication.
-- $6 says that the consumer relies on a unique index other than the table's key.
WITH RECURSIVE root AS MATERIALIZED (
    SELECT c.*, EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indisvalid) AS has_primary_key
    FROM (VALUES (1, to_regclass($1)::oid), (2, $2::oid), (3, to_regclass($3)::oid)) candidate (place, oid),
         LATERAL (SELECT * FROM pg_class WHERE oid = candidate.oid AND relkind IN ('r', 'p') OFFSET 0) c
    ORDER BY candidate.place LIMIT 1
),
member (oid, kind, file, replica_identity, attached) AS (
    SELECT oid, relkind, relfilenode, relreplident, '' FROM root
    UNION ALL
    SELECT t.oid, t.relkind, t.relfilenode, t.relreplident, m.attached || i.xmin::text || ' '
    FROM member m,
         LATERAL (SELECT inhrelid, xmin FROM pg_inherits WHERE inhparent = m.oid AND NOT inhdetachpending OFFSET 0) i,
         LATERAL (SELECT oid, relkind, relfilenode, relreplident FROM pg_class WHERE oid = i.inhrelid OFFSET 0) t
    WHERE m.kind = 'p'
),
-- Rows may have shared a key that was dropped and added again. REINDEX keeps the constraint. A partition cannot
-- lose its part of the root's primary key, which spares most partitions the look-ups.
identified AS (
    SELECT m.*, CASE WHEN m.oid = root.oid OR m.replica_identity <> 'd' OR NOT root.has_primary_key THEN ROW(
               m.replica_identity,
               ARRAY(SELECT ROW(indisprimary, indisreplident, indimmediate, coalesce(
                                (SELECT oid FROM pg_constraint WHERE (conrelid, conindid) = (m.oid, indexrelid) AND contype IN ('p', 'u')),
                                indexrelid))::text
                     FROM pg_index WHERE indrelid = m.oid AND (indisprimary OR indisreplident) ORDER BY 1),
               CASE WHEN m.replica_identity = 'f' THEN (SELECT count(*) FROM pg_attribute WHERE attrelid = m.oid AND attgenerated = 'v') END)::text
           END AS keys
    FROM member m, root
),
used AS (
    SELECT a.xmin AS version, a.attnum, a.attname, a.atttypid, a.atttypmod, a.attcollation, a.attnotnull, a.attgenerated
    FROM pg_attribute a WHERE a.attrelid = (SELECT oid FROM root) AND coalesce(a.attname = ANY ($4::name[]), a.attnum > 0)
),
-- The types that users made, at whatever depth of a column's.
part (type) AS (
    SELECT atttypid FROM used WHERE atttypid >= 16384
    UNION
    SELECT inner_type
    FROM part p JOIN pg_type t ON t.oid = p.type,
         unnest(ARRAY[t.typbasetype, t.typelem]
                || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid)
                || ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))) inner_type
    WHERE inner_type >= 16384
)
SELECT root.oid, (SELECT format('%I.%I', nspname, root.relname) FROM pg_namespace WHERE oid = root.relnamespace),
       md5(ROW(
           root.relrowsecurity,
           root.relkind = 'r' AND root.relhassubclass AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = root.oid),
           (SELECT keys FROM identified WHERE oid = root.oid),
           ARRAY(SELECT ROW(attnum, attname, atttypid, atttypmod, attcollation,
                            (SELECT d.oid FROM pg_attrdef d WHERE (d.adrelid, d.adnum) = (root.oid, attnum) AND attgenerated <> ''))
                 FROM used ORDER BY attnum),
           -- Values print otherwise once an enum or a composite type is altered.
           ARRAY(SELECT ROW(ARRAY(SELECT ROW(enumlabel, xmin) FROM pg_enum WHERE enumtypid = p.type ORDER BY enumsortorder),
                            ARRAY(SELECT ROW(a.attnum, a.attname, a.atttypid) FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid
                                  WHERE t.oid = p.type ORDER BY a.attnum))
                 FROM part p ORDER BY p.type),
           -- A partition's own place in the publication matters only if it has a row filter or a column list.
           ARRAY(SELECT ROW(p.xmin, r.oid)
                 FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
                 WHERE p.pubname = $5 AND r.prrelid = ANY (ARRAY(SELECT oid FROM member))
                   AND (r.prrelid = root.oid OR jsonb_strip_nulls(to_jsonb(r)) ?| '{prqual, prattrs}')
                 ORDER BY r.oid))::text),
       ARRAY(SELECT attnum FROM used WHERE attnotnull ORDER BY attnum),
       ARRAY(SELECT coalesce((SELECT oid FROM pg_constraint WHERE (conrelid, conindid) = (root.oid, indexrelid) AND contype IN ('p', 'u')), indexrelid)
             FROM pg_index
             WHERE $6 AND indrelid = root.oid AND indisunique AND indisvalid AND indkey[:indnkeyatts - 1] <@ ARRAY(SELECT attnum FROM used) ORDER BY 1),
       array_to_string(ARRAY(SELECT version FROM used ORDER BY attnum), ' '),
       root.relfilenode,
       -- A partition that was truncated, rewritten, or unlogged for a while has a new file.
       (SELECT json_object_agg(oid, concat(attached, file, keys)) FROM identified WHERE oid <> root.oid AND kind <> 'p')
FROM root
