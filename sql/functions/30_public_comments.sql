-- What psql's \dn+, \dv+ and \df+ say of an index's schema.

-- Comments on the schema and on what users read and call. It keeps any comment that is there.
CREATE OR REPLACE FUNCTION pgrank.add_comments(index_name text) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    WITH comments (name, comment) AS (VALUES
        ('entries', 'The entries, without ranks'),
        ('partitions', 'Each partition that has entries, with its size'),
        ('by_key', 'Ranked rows, for joins and filters on the key'),
        ('ranked', 'Ranked rows, by a scan, for reports'),
        ('rank_of', 'The ranked row of one key'),
        ('top', 'The first n ranked rows'),
        ('by_rank', 'The rows whose row_number, rank or dense_rank is in a range'),
        ('by_value', 'The rows whose first order column is in a range'),
        ('around', 'One key''s row, with up to n rows on each side'),
        ('percentile', 'The row at a fraction of the way from the first row to the last'),
        ('rank_for', 'The rank that a new entry with these values would have'),
        ('size', 'The number of entries'),
        ('count_between', 'The number of entries whose first order column is in a range'),
        ('percent_rank_of', 'The percent_rank of one key'),
        ('cume_dist_of', 'The cume_dist of one key'))
    SELECT pgrank.run_script(format('COMMENT ON %s IS %L', o.object, o.comment))
    FROM pg_namespace n, LATERAL (
        SELECT n.tableoid, n.oid, format('SCHEMA %I', n.nspname),
               'A rank index of pgrank. Names that start with _, or with v1__ and the like, are internal.'
        UNION ALL
        SELECT v.tableoid, v.oid, 'VIEW ' || v.oid::regclass, c.comment
        FROM comments c JOIN pg_class v ON (v.relname, v.relnamespace, v.relkind) = (c.name::name, n.oid, 'v')
        UNION ALL
        SELECT p.tableoid, p.oid, 'FUNCTION ' || p.oid::regprocedure, c.comment
        FROM comments c JOIN pg_proc p ON (p.proname, p.pronamespace) = (c.name::name, n.oid) AND p.proname = ANY (pgrank.public_functions())
    ) o (class, oid, object, comment)
    WHERE n.nspname = index_name AND NOT EXISTS (SELECT FROM pg_description d WHERE (d.classoid, d.objoid, d.objsubid) = (o.class, o.oid, 0))
$$;
