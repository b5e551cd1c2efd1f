-- Finds the relations that a query names. It runs on the source, and takes no lock. $2 is the search_path.
-- $1 is a list of {name}, each as SQL writes it. An item from a layout also has what is known of the
-- relation: whether it is a `view`, its `oid`, and the name that it had `last`.
--
--   names   the items that were found, each with the OID that it has now as `found`
--   oids    those relations, and the ones that their views read at any depth
WITH RECURSIVE
wanted AS (
    SELECT n, item, (item -> 'view')::boolean AS is_view FROM jsonb_array_elements($1::jsonb) WITH ORDINALITY w (item, n)
),
-- to_regclass would fail on a name in a schema that the role may not use.
named AS (
    SELECT w.n, tried.preference, c.oid,
           CASE WHEN s.oid = pg_my_temp_schema() THEN 0 ELSE array_position($2::text[], s.nspname::text) END AS place
    FROM wanted w
    CROSS JOIN LATERAL (VALUES (1, w.item ->> 'name'), (3, w.item ->> 'last')) tried (preference, name)
    CROSS JOIN LATERAL (SELECT parse_ident(tried.name)::name[] AS part) p
    JOIN pg_class c ON c.relname = part[cardinality(part)]
    JOIN pg_namespace s ON s.oid = c.relnamespace
    WHERE CASE cardinality(part) WHEN 1 THEN s.nspname = ANY ($2::text[]) OR s.oid = pg_my_temp_schema()
                                 WHEN 2 THEN s.nspname = part[1]
                                 WHEN 3 THEN (current_database(), s.nspname) = (part[1], part[2]) END
    UNION ALL
    SELECT w.n, 2, (w.item ->> 'oid')::oid, 0 FROM wanted w
),
found AS (
    SELECT DISTINCT ON (n) n, w.item, c.oid
    FROM wanted w JOIN named USING (n) JOIN pg_class c USING (oid)
    WHERE w.is_view IS NULL OR c.relkind IN ('r', 'p', 'v')
    ORDER BY n, NOT w.is_view AND c.relkind = 'v', preference, place  -- a renamed table comes before a view left in its place
),
reached (oid) AS (
    SELECT oid FROM found
    UNION
    SELECT d.refobjid
    FROM reached r
    JOIN pg_class c ON c.oid = r.oid AND c.relkind = 'v' AND c.oid >= 16384
    JOIN pg_rewrite w ON w.ev_class = c.oid AND w.ev_type = '1'
    JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_rewrite'::regclass, w.oid, 'pg_class'::regclass)
)
SELECT jsonb_build_object(
    'names', (SELECT coalesce(jsonb_agg(item || jsonb_build_object('found', oid::bigint) ORDER BY n), '[]') FROM found),
    'oids', ARRAY(SELECT oid::bigint FROM reached ORDER BY 1))
