-- The rights of this role on the table that $1 names, with columns named as the fields of rights.
-- A qualified name is found even in a schema that the role may not use.
SELECT c.oid, pg_catalog.format('%I.%I', n.nspname, c.relname) AS name, pg_catalog.quote_ident(n.nspname) AS schema,
       pg_catalog.quote_ident(current_user) AS role,
       CASE WHEN NOT o.rolsuper THEN pg_catalog.quote_ident(o.rolname) ELSE '' END AS owner,
       pg_catalog.has_schema_privilege(n.oid, 'USAGE') AS reaches,
       pg_catalog.has_table_privilege(c.oid, 'SELECT') AS reads,
       pg_catalog.pg_has_role(o.oid, 'USAGE') AS owns,
       NOT pg_catalog.row_security_active(c.oid) AS sees_all
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_roles o ON o.oid = c.relowner,
pg_catalog.parse_ident($1) part
WHERE CASE pg_catalog.cardinality(part) WHEN 1 THEN c.oid = pg_catalog.to_regclass(pg_catalog.quote_ident(part[1]))
                                        ELSE ARRAY[n.nspname, c.relname] = part::name[] END
