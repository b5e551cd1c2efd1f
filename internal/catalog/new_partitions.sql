-- Of the partitions with the OIDs $2, which are new to the table $1: whether they can be followed as they are, and
-- whether they have never held a row. $3 says that they are to be streamed. Any doubt is left to a job.
SELECT count(*) = cardinality($2::oid[]) AND bool_and(p.relkind = 'r' AND formulas_agree AND (NOT $3 OR p.relpersistence = 'p' AND identified)),
       bool_and(p.relfilenode = p.oid AND pg_relation_size(p.oid) = 0) IS TRUE
FROM pg_class p,
LATERAL (SELECT CASE p.relreplident
                    WHEN 'd' THEN EXISTS (SELECT FROM pg_index WHERE indrelid = $1 AND indisprimary)
                                  AND EXISTS (SELECT FROM pg_index WHERE indrelid = p.oid AND indisprimary AND indisvalid AND indimmediate)
                    WHEN 'f' THEN NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = p.oid AND attgenerated <> '')
                    ELSE false END AS identified) k,
LATERAL (SELECT NOT EXISTS (
             SELECT FROM pg_attribute a JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
             WHERE a.attrelid IN ($1, p.oid) AND a.attgenerated <> ''
             GROUP BY a.attname, pg_get_expr(d.adbin, d.adrelid) HAVING count(*) <> 2) AS formulas_agree) f
WHERE p.oid = ANY ($2)
