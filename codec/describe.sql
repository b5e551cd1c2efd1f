-- The untrained pattern of the table with OID $1. $2 names its key's columns in order, and $3 its
-- other columns, or is NULL for all. A name that the table lacks comes out with no type.
WITH RECURSIVE
attribute AS NOT MATERIALIZED (
    SELECT attrelid, attnum, attname::text AS name, atttypid AS type FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped
),
chosen AS (
    SELECT name, a.attnum, a.type
    FROM (SELECT unnest($2::text[] || $3::text[])
          UNION
          SELECT name FROM attribute WHERE attrelid = $1::oid AND $3 IS NULL) wanted (name)
    LEFT JOIN (SELECT * FROM attribute WHERE attrelid = $1) a USING (name)
),
used AS (
    SELECT type FROM chosen
    UNION
    SELECT unnest((SELECT ARRAY[t.typbasetype, t.typelem] || ARRAY(SELECT type FROM attribute WHERE attrelid = t.typrelid)
                   FROM pg_type t WHERE t.oid = used.type))
    FROM used
),
under_domains AS (
    SELECT type, type AS base FROM used
    UNION ALL
    SELECT u.type, d.typbasetype FROM under_domains u JOIN pg_type d ON d.oid = u.base AND d.typtype = 'd'
),
named AS MATERIALIZED (
    SELECT u.type, format_type(u.base, NULL) AS base_name
    FROM under_domains u JOIN pg_type t ON t.oid = u.base AND t.typtype <> 'd'
),
-- The cases are those of to_jsonb, in its order.
defined AS (
    SELECT format_type(t.oid, NULL) AS name, CASE
        WHEN t.typsubscript = 'array_subscript_handler'::regproc THEN (
            SELECT json_build_object(
                'kind', CASE WHEN t.oid IN ('int2vector'::regtype, 'oidvector'::regtype) THEN 'vector' ELSE 'array' END,
                'element', n.base_name,
                'delimiter', nullif(e.typdelim::text, ','))
            FROM pg_type e JOIN named n ON n.type = e.oid
            WHERE e.oid = t.typelem)
        WHEN t.typtype = 'c' THEN (
            SELECT json_build_object(
                'kind', 'composite',
                'fields', json_agg(json_build_object('name', name, 'type', base_name) ORDER BY attnum))
            FROM attribute JOIN named USING (type)
            WHERE attrelid = t.typrelid)
        WHEN t.oid >= 16384 THEN (
            SELECT json_build_object('kind', CASE p.prosrc WHEN 'hstore_to_json' THEN 'hstore' ELSE 'cast' END)
            FROM pg_cast c JOIN pg_proc p ON p.oid = c.castfunc
            WHERE c.castsource = t.oid AND c.casttarget = 'json'::regtype)
        END AS definition
    FROM used JOIN pg_type t ON t.oid = used.type AND t.typtype <> 'd'
)
SELECT json_strip_nulls(json_build_object(
    'format', 1,
    'key', $2,
    'types', (SELECT json_object_agg(name, definition) FROM defined WHERE definition IS NOT NULL),
    'columns', (SELECT json_agg(json_build_object('name', name, 'type', base_name) ORDER BY attnum)
                FROM chosen LEFT JOIN named USING (type))))
