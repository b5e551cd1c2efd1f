-- What defining an index or a cache needs to know of the table with OID $1. It runs on the source, where
-- nothing of pgrank may be installed, under a search_path that makes every name come out qualified.
WITH RECURSIVE
attribute AS (
    SELECT * FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
),
under_domains AS (
    SELECT attnum, atttypid AS type FROM attribute
    UNION ALL
    SELECT u.attnum, t.typbasetype FROM under_domains u JOIN pg_type t ON t.oid = u.type AND t.typtype = 'd'
),
-- The types that users made, at whatever depth of a column's.
part (attnum, type) AS (
    SELECT attnum, atttypid FROM attribute WHERE atttypid >= 16384
    UNION
    SELECT p.attnum, inner_type
    FROM part p JOIN pg_type t ON t.oid = p.type,
         unnest(ARRAY[t.typbasetype, t.typelem]
                || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid)
                || ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))) inner_type
    WHERE inner_type >= 16384
),
unique_key AS (
    SELECT i.indisprimary, i.indisreplident, i.indimmediate, i.indisunique AND i.indpred IS NULL AND i.indexprs IS NULL AS whole,
           (SELECT jsonb_agg(a.attname ORDER BY k.n)
            FROM unnest(i.indkey) WITH ORDINALITY k (attnum, n) JOIN attribute a USING (attnum)
            WHERE k.n <= i.indnkeyatts) AS columns
    FROM pg_index i
    WHERE i.indrelid = $1 AND i.indisvalid
),
member (oid, attached) AS (
    SELECT $1::oid, ''
    UNION ALL
    SELECT i.inhrelid, m.attached || ' ' || i.xmin::text FROM member m JOIN pg_inherits i ON i.inhparent = m.oid AND NOT i.inhdetachpending
),
-- The tables that hold the rows: the partitions, or the table itself.
leaf AS (
    SELECT t.oid::regclass::text AS name, t.relpersistence AS persistence, attached,
           ARRAY(SELECT a.attname FROM pg_attribute a
                 WHERE a.attrelid = t.oid AND a.attnum > 0 AND (t.relreplident = 'f' OR a.attnum = ANY (i.indkey[:i.indnkeyatts - 1]))
                 ORDER BY a.attnum) AS replica_identity,
           (SELECT jsonb_object_agg(a.attname, jsonb_build_object('formula', pg_get_expr(d.adbin, d.adrelid), 'virtual', a.attgenerated = 'v'))
            FROM pg_attribute a JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (t.oid, a.attnum)
            WHERE a.attrelid = t.oid AND a.attgenerated <> '') AS generated
    FROM member JOIN pg_class t USING (oid)
    LEFT JOIN pg_index i ON i.indrelid = t.oid AND CASE t.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
    WHERE t.relkind <> 'p'
)
SELECT jsonb_build_object(
    'oid', c.oid::bigint,
    'name', c.oid::regclass::text,
    'kind', c.relkind,
    'persistence', c.relpersistence,
    'system', c.oid < 16384 OR c.relnamespace::regnamespace::text = 'pgrank',
    'has_heirs', c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
    'leaves', (SELECT coalesce(jsonb_agg(leaf ORDER BY name), '[]') FROM leaf),
    'row_security', c.relrowsecurity,
    'rows_hidden', row_security_active(c.oid),
    'replica_identity', c.relreplident,
    'primary_key', (SELECT columns FROM unique_key WHERE indisprimary),
    'deferrable', (SELECT NOT indimmediate FROM unique_key WHERE indisprimary),
    'identity_index', (SELECT columns FROM unique_key WHERE indisreplident),
    'unique_keys', (SELECT coalesce(jsonb_agg(columns ORDER BY columns), '[]') FROM unique_key WHERE whole),
    'view', (
        SELECT jsonb_build_object(
            'query', pg_get_viewdef(c.oid),
            'user_operators', (SELECT count(*) FROM regexp_matches(w.ev_action::text, ':opno (\d+)', 'g') m WHERE m[1]::oid >= 16384),
            -- The owner's rights count even with security_invoker, or else replacing the view would lend it the daemon's.
            'reader', c.relowner::regrole::text)
        FROM pg_rewrite w WHERE w.ev_class = c.oid AND w.ev_type = '1' AND c.relkind = 'v'),
    'role', quote_ident(current_user),
    'schema_usable', has_schema_privilege(c.relnamespace, 'USAGE'),
    'readable', has_table_privilege(c.oid, 'SELECT'),
    'owned', pg_has_role(c.relowner, 'USAGE'),
    'owner', (SELECT quote_ident(rolname) FROM pg_roles WHERE oid = c.relowner AND NOT rolsuper),
    'server_version', current_setting('server_version_num')::integer,
    'locale', (
        SELECT jsonb_build_object(
            'provider', coalesce(d ->> 'datlocprovider', 'c'),
            'name', coalesce(d ->> 'datlocale', d ->> 'daticulocale', d ->> 'datcollate'))
        FROM pg_database, to_jsonb(pg_database) d  -- the columns differ between versions
        WHERE datname = current_database()),
    'columns', (
        SELECT jsonb_object_agg(a.attname, jsonb_build_object(
            'number', a.attnum,
            'type', format_type(a.atttypid, a.atttypmod),
            'base_type', format_type(base.oid, -1),
            'is_domain', base.oid <> a.atttypid,
            'parts', (  -- keep in step with pgrank.make_up
                SELECT jsonb_object_agg(format_type(t.oid, NULL),
                           ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)
                           || ARRAY(SELECT format('%I %s', f.attname, format_type(f.atttypid, f.atttypmod)) FROM pg_attribute f
                                    WHERE f.attrelid = t.typrelid AND f.attnum > 0 AND NOT f.attisdropped ORDER BY f.attnum)
                           || ARRAY(SELECT format_type(t.typbasetype, t.typtypmod) WHERE t.typtype = 'd'))
                FROM part p JOIN pg_type t ON t.oid = p.type WHERE p.attnum = a.attnum),
            'collation', (SELECT format('%s.%I', collnamespace::regnamespace, collname)
                          FROM pg_collation WHERE oid = a.attcollation),
            'nullable', NOT a.attnotnull OR EXISTS (  -- NOT NULL can be NOT VALID from PostgreSQL 18 on
                SELECT FROM pg_constraint WHERE (conrelid, contype, conkey[1]) = (c.oid, 'n', a.attnum) AND NOT convalidated),
            'generated', (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (c.oid, a.attnum) AND a.attgenerated <> ''),
            'inputs', (  -- the numbers of the columns that a generated one is computed from
                SELECT jsonb_agg(DISTINCT m[1]::integer) FROM pg_attrdef, regexp_matches(adbin::text, ':varattno (-?\d+)', 'g') m
                WHERE (adrelid, adnum) = (c.oid, a.attnum) AND a.attgenerated <> ''),
            'equals', (  -- the operator that the key's index compares it by
                SELECT format('OPERATOR(%s.%s)', o.oprnamespace::regnamespace, o.oprname)
                FROM pg_index i, unnest(i.indkey, i.indclass) k (attnum, class)
                JOIN pg_opclass oc ON oc.oid = k.class
                JOIN pg_amop m ON (m.amopfamily, m.amoplefttype, m.amoprighttype, m.amopstrategy) = (oc.opcfamily, oc.opcintype, oc.opcintype, 3)
                JOIN pg_operator o ON o.oid = m.amopopr
                WHERE i.indrelid = c.oid AND k.attnum = a.attnum AND (i.indisprimary OR i.indisreplident)
                ORDER BY i.indisprimary DESC LIMIT 1),
            'indexed', EXISTS (SELECT FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am am ON am.oid = x.relam
                               WHERE (i.indrelid, i.indkey[0]) = (c.oid, a.attnum) AND i.indisvalid AND i.indpred IS NULL AND am.amname = 'btree'),
            'readable', has_column_privilege(c.oid, a.attnum, 'SELECT')))
        FROM attribute a
        JOIN under_domains u USING (attnum)
        JOIN pg_type base ON base.oid = u.type AND base.typtype <> 'd'),
    'denied', (  -- the columns that the owner of a view over this relation may not read, by owner
        SELECT jsonb_object_agg(owner::regrole::text, ARRAY(
                   SELECT attname FROM attribute WHERE NOT has_column_privilege(owner, c.oid, attnum, 'SELECT') ORDER BY attnum))
        FROM (SELECT DISTINCT v.relowner AS owner
              FROM pg_depend d JOIN pg_rewrite w ON w.oid = d.objid JOIN pg_class v ON v.oid = w.ev_class
              WHERE (d.classid, d.refclassid, d.refobjid) = ('pg_rewrite'::regclass, 'pg_class'::regclass, c.oid)) owners))
FROM pg_class c
WHERE c.oid = $1
