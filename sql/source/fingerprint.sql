-- Digests everything that can change an index's rows, or cut it off from them, without a word in
-- the stream. $1 is the table's name, $2 the OID it last had (which finds it after a rename), $3
-- the columns in use and $4 the publication. It runs on the source and takes no lock on the table.
SELECT c.oid, md5(ROW(
    c.oid, c.relreplident, c.relrowsecurity,
    EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
    ARRAY(SELECT ROW(indisprimary, indisreplident, indimmediate, indkey)::text
          FROM pg_index WHERE indrelid = c.oid AND (indisprimary OR indisreplident) ORDER BY 1),
    -- ALTER TYPE ... USING can change every value and leave only a new xmin behind.
    ARRAY(SELECT ROW(a.attnum, a.xmin,
                     (SELECT d.oid FROM pg_attrdef d WHERE (d.adrelid, d.adnum) = (c.oid, a.attnum) AND a.attgenerated <> ''))
          FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attname = ANY ($3::name[]) ORDER BY a.attnum),
    -- Values print otherwise once an enum or a composite type is altered, at whatever depth.
    ARRAY(WITH RECURSIVE used (type) AS (
              SELECT atttypid FROM pg_attribute WHERE attrelid = c.oid AND attname = ANY ($3::name[]) AND atttypid >= 16384
              UNION
              SELECT part
              FROM used u JOIN pg_type t ON t.oid = u.type,
                   unnest(ARRAY[t.typbasetype, t.typelem]
                          || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid)
                          || ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))) part
              WHERE part >= 16384)
          SELECT ROW(ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = u.type ORDER BY enumsortorder),
                     ARRAY(SELECT ROW(a.attnum, a.atttypid) FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid
                           WHERE t.oid = u.type ORDER BY a.attnum))
          FROM used u ORDER BY u.type),
    (SELECT ROW(p.xmin, r.oid)
     FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
     WHERE p.pubname = $4 AND r.prrelid = c.oid))::text)
FROM pg_class c
WHERE c.oid = coalesce(to_regclass($1), $2::oid)
