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
                     (SELECT d.oid FROM pg_attrdef d WHERE (d.adrelid, d.adnum) = (c.oid, a.attnum) AND a.attgenerated <> ''),
                     ARRAY(SELECT enumlabel FROM pg_enum
                           WHERE enumtypid IN (t.oid, t.typbasetype, t.typelem) ORDER BY enumsortorder))
          FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
          WHERE a.attrelid = c.oid AND a.attname = ANY ($3::name[]) ORDER BY a.attnum),
    (SELECT ROW(p.xmin, r.oid)
     FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
     WHERE p.pubname = $4 AND r.prrelid = c.oid))::text)
FROM pg_class c
WHERE c.oid = coalesce(to_regclass($1), $2::oid)
