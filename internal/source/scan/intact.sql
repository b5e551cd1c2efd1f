-- Whether the table named $1 is the one with OID $2 (zero for any), and has the same partitions in the
-- same files now as in the snapshot. The catalog's functions see the former, and its tables the latter.
WITH RECURSIVE member (oid) AS (
    SELECT oid FROM pg_class WHERE oid = to_regclass($1) AND $2::oid IN (0, oid)
    UNION ALL
    SELECT i.inhrelid FROM member m JOIN pg_inherits i ON i.inhparent = m.oid AND NOT i.inhdetachpending
    WHERE (SELECT relispartition FROM pg_class WHERE oid = i.inhrelid)
)
SELECT ARRAY(SELECT ROW(m.oid, (SELECT relfilenode FROM pg_class WHERE oid = m.oid)) FROM member m ORDER BY m.oid)
     = ARRAY(SELECT ROW(t.oid, coalesce(pg_relation_filenode(t.oid), 0))
             FROM (SELECT to_regclass($1)::oid UNION SELECT relid FROM pg_partition_tree(to_regclass($1))) t (oid) ORDER BY t.oid)
