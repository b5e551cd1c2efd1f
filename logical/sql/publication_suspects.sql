-- The tables of the publication $1 that being published may harm: all but those where every partition is
-- identified by a primary key of ordinary columns. It costs little for many tables, and for many partitions.
WITH RECURSIVE member (root, oid) AS (
    SELECT r.prrelid, r.prrelid
    FROM pg_catalog.pg_publication p JOIN pg_catalog.pg_publication_rel r ON r.prpubid = p.oid
    WHERE p.pubname = $1
    UNION ALL
    SELECT m.root, i.inhrelid FROM member m JOIN pg_catalog.pg_inherits i ON i.inhparent = m.oid
)
SELECT ARRAY(
    SELECT DISTINCT m.root
    FROM member m JOIN pg_catalog.pg_class c USING (oid)
    LEFT JOIN pg_catalog.pg_index i ON i.indrelid = c.oid AND i.indisprimary AND i.indisvalid AND i.indimmediate
    WHERE c.relkind = 'r' AND (c.relreplident <> 'd' OR i.indrelid IS NULL)
       OR m.oid = m.root AND EXISTS (SELECT FROM pg_catalog.pg_attribute a
                                     WHERE a.attrelid = c.oid AND a.attnum = ANY (i.indkey) AND a.attgenerated <> '')
    ORDER BY 1)
