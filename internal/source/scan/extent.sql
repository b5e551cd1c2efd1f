-- The blocks in the longest file of the table named $1, and which its files are.
SELECT coalesce(max(pg_relation_size(oid)), 0) / current_setting('block_size')::bigint,
       coalesce(string_agg(pg_relation_filenode(oid)::text, ' ' ORDER BY oid), '')
FROM (SELECT to_regclass($1) UNION SELECT relid FROM pg_partition_tree(to_regclass($1))) t (oid)
