-- Digests the views whose names are $1 and whose OIDs were $2. A name is tried first.
SELECT md5(array_agg(ROW(c.oid, c.relkind, c.reloptions, r.xmin) ORDER BY v.place)::text)
FROM unnest($1::text[], $2::oid[]) WITH ORDINALITY v (name, oid, place)
LEFT JOIN LATERAL (SELECT * FROM pg_class WHERE oid = coalesce(to_regclass(v.name), v.oid) OFFSET 0) c ON true
LEFT JOIN LATERAL (SELECT xmin FROM pg_rewrite WHERE (ev_class, rulename) = (c.oid, '_RETURN') OFFSET 0) r ON true
