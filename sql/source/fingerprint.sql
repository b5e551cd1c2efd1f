-- Digests everything that can change a consumer's rows, or cut it off from them, without a word in
-- the stream. $1 is the table's name, $2 the OID it last had (which finds it after a rename), $3
-- the columns in use, or NULL for all that there may be, and $4 the publication. It runs on the
-- source and takes no lock on the table.
--
-- Version 1 stored this digest, so it must stay as it is. The daemon replaces one that still holds by the table's facts.
WITH RECURSIVE member (oid, attached) AS (
    SELECT coalesce(to_regclass($1), $2::oid)::oid, NULL::xid
    UNION ALL
    SELECT i.inhrelid, i.xmin FROM member m JOIN pg_inherits i ON i.inhparent = m.oid AND NOT i.inhdetachpending
)
SELECT c.oid, ARRAY(SELECT oid FROM member WHERE oid <> c.oid ORDER BY 1), md5(ROW(
    c.relrowsecurity,
    ARRAY(SELECT ROW(t.oid, m.attached, t.relreplident,
                     -- A partition that was truncated, or unlogged for a while, has a new file.
                     CASE WHEN t.oid <> c.oid THEN t.relfilenode END,
                     -- Rows may have shared a key that was dropped and added again. REINDEX keeps the constraint.
                     ARRAY(SELECT ROW(indisprimary, indisreplident, indimmediate, coalesce(
                                      (SELECT oid FROM pg_constraint WHERE (conrelid, conindid) = (t.oid, indexrelid) AND contype IN ('p', 'u')),
                                      indexrelid))::text
                           FROM pg_index WHERE indrelid = t.oid AND (indisprimary OR indisreplident) ORDER BY 1),
                     CASE WHEN t.relreplident = 'f' THEN (SELECT count(*) FROM pg_attribute WHERE attrelid = t.oid AND attgenerated = 'v') END)
          FROM member m, LATERAL (SELECT * FROM pg_class WHERE oid = m.oid OFFSET 0) t ORDER BY t.oid),
    -- ALTER TYPE ... USING can change every value and leave only a new xmin behind.
    ARRAY(SELECT ROW(a.attnum, a.xmin,
                     (SELECT d.oid FROM pg_attrdef d WHERE (d.adrelid, d.adnum) = (c.oid, a.attnum) AND a.attgenerated <> ''))
          FROM pg_attribute a WHERE a.attrelid = c.oid AND coalesce(a.attname = ANY ($3::name[]), a.attnum > 0) ORDER BY a.attnum),
    -- Values print otherwise once an enum or a composite type is altered, at whatever depth.
    ARRAY(WITH RECURSIVE used (type) AS (
              SELECT atttypid FROM pg_attribute WHERE attrelid = c.oid AND coalesce(attname = ANY ($3::name[]), true) AND atttypid >= 16384
              UNION
              SELECT part
              FROM used u JOIN pg_type t ON t.oid = u.type,
                   unnest(ARRAY[t.typbasetype, t.typelem]
                          || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid)
                          || ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))) part
              WHERE part >= 16384)
          SELECT ROW(ARRAY(SELECT ROW(enumlabel, xmin) FROM pg_enum WHERE enumtypid = u.type ORDER BY enumsortorder),
                     ARRAY(SELECT ROW(a.attnum, a.attname, a.atttypid) FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid
                           WHERE t.oid = u.type ORDER BY a.attnum))
          FROM used u ORDER BY u.type),
    -- A partition's own place in the publication matters only if it has a row filter or a column list.
    ARRAY(SELECT ROW(p.xmin, r.oid)
          FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
          WHERE p.pubname = $4 AND r.prrelid = ANY (ARRAY(SELECT oid FROM member))
            AND (r.prrelid = c.oid OR jsonb_strip_nulls(to_jsonb(r)) ?| '{prqual, prattrs}')
          ORDER BY r.oid))::text)
FROM pg_class c
WHERE c.oid = coalesce(to_regclass($1), $2::oid)
