-- Digests the views whose qualified names are $1 and whose OIDs were $2. A name is tried first, without
-- to_regclass, which fails in a schema that the role may not use.
SELECT md5(array_agg(ROW(c.oid, c.reloptions, r.xmin) ORDER BY v.place)::text)
FROM unnest($1::text[], $2::oid[]) WITH ORDINALITY v (name, oid, place)
LEFT JOIN LATERAL (
    SELECT c.oid FROM parse_ident(v.name) part, pg_namespace n, pg_class c
    WHERE n.nspname = part[1]::name AND (c.relname, c.relnamespace, c.relkind) = (part[2]::name, n.oid, 'v') OFFSET 0) named ON true
LEFT JOIN LATERAL (SELECT oid, reloptions FROM pg_class WHERE oid = coalesce(named.oid, v.oid) OFFSET 0) c ON true
LEFT JOIN LATERAL (SELECT xmin FROM pg_rewrite WHERE (ev_class, rulename) = (c.oid, '_RETURN') OFFSET 0) r ON true
