-- All that routes are worked out from, for the version $1. The result is
-- the JSON of the type facts. Any number in the tree is tried as an OID, which finds more than is needed.
WITH RECURSIVE
tree (text) AS MATERIALIZED (SELECT pgrank.query_tree($1)),
mentioned (oid) AS (SELECT DISTINCT m[1]::oid FROM tree, regexp_matches(text, ':\w+ (\d{1,10})\M', 'g') m WHERE m[1]::bigint < 2 ^ 32),
under_domains (oid, base) AS (
    SELECT oid, oid FROM mentioned
    UNION ALL
    SELECT u.oid, t.typbasetype FROM under_domains u JOIN pg_type t ON t.oid = u.base AND t.typtype = 'd'),
btree AS (SELECT a.* FROM pg_amop a JOIN pg_am m ON m.oid = a.amopmethod AND m.amname = 'btree')
SELECT jsonb_build_object(
    'tree', (SELECT text FROM tree),
    'layout', i.layout,
    -- The last argument of pg_promote defaults to 60.
    'little_endian', (SELECT proargdefaults::text ~ '\[ 60 0' FROM pg_proc WHERE oid = 'pg_promote'::regproc),
    'types', (
        SELECT jsonb_object_agg(u.oid, jsonb_build_object(
            'name', format_type(t.oid, -1), 'is_enum', t.typtype = 'e', 'family', e.family, 'equals', e.equals,
            -- SQL cannot call the hash function of bytea before PostgreSQL 18. No numeric in real use is long.
            'hash', CASE WHEN t.oid = 'bytea'::regtype THEN 'pg_catalog.sha256'
                         WHEN t.typstorage <> 'p' AND t.oid NOT IN ('numeric'::regtype, 'inet'::regtype) THEN e.hash END))
        FROM under_domains u JOIN pg_type t ON t.oid = u.base AND t.typtype <> 'd'
        LEFT JOIN LATERAL (
            SELECT c.opcfamily AS family,
                   CASE WHEN o.oprnamespace = 'pg_catalog'::regnamespace THEN o.oprname::text
                        ELSE format('OPERATOR(%s.%s)', o.oprnamespace::regnamespace, o.oprname) END AS equals,
                   (SELECT min(format('%s.%I', p.pronamespace::regnamespace, p.proname))
                    FROM pg_amop h
                    JOIN pg_am m ON m.oid = h.amopmethod AND m.amname = 'hash'
                    JOIN pg_amproc s ON (s.amprocfamily, s.amproclefttype, s.amprocnum) = (h.amopfamily, c.opcintype, 1)
                    JOIN pg_proc p ON p.oid = s.amproc AND p.proargtypes[0] = c.opcintype AND p.provolatile = 'i' AND p.proisstrict
                    WHERE h.amopopr = o.oid) AS hash
            FROM pg_opclass c
            JOIN btree a ON (a.amopfamily, a.amoplefttype, a.amoprighttype, a.amopstrategy) = (c.opcfamily, c.opcintype, c.opcintype, 3)
            JOIN pg_operator o ON o.oid = a.amopopr
            WHERE c.opcdefault AND c.opcintype = CASE WHEN t.typtype = 'e' THEN 'anyenum'::regtype
                                                      WHEN t.oid = 'varchar'::regtype THEN 'text'::regtype ELSE t.oid::regtype END) e ON true),
    'operators', (
        SELECT jsonb_object_agg(o.oid, jsonb_build_object(
            'operand', format_type(o.oprleft, -1),
            'compares', EXISTS (SELECT FROM btree a WHERE a.amopopr = o.oid),
            'equality_of', ARRAY(SELECT a.amopfamily FROM btree a WHERE a.amopopr = o.oid AND a.amopstrategy = 3)))
        FROM mentioned JOIN pg_operator o USING (oid)),
    'functions', (
        SELECT jsonb_object_agg(p.oid, jsonb_build_object(
            'name', p.proname, 'strict', p.proisstrict, 'immutable', p.provolatile = 'i',
            'arguments', ARRAY(SELECT format_type(a, -1) FROM unnest(p.proargtypes) a)))
        FROM mentioned JOIN pg_proc p USING (oid)
        WHERE p.oid < 16384 AND p.pronamespace = 'pg_catalog'::regnamespace AND p.provolatile <> 'v' AND NOT p.proretset),
    'collations', (
        SELECT jsonb_object_agg(c.oid, jsonb_build_object(
            'name', format('%s.%I', c.collnamespace::regnamespace, c.collname), 'deterministic', c.collisdeterministic))
        FROM mentioned JOIN pg_collation c USING (oid)))
FROM pgrank.indexes i
WHERE i.name = $1
