-- The catalog's part in the routes of an index on a query, which the package internal/route works out.

-- The parse tree of a version's query over its copies. The function that has it is undone, since it would
-- keep a migration from dropping the types that the query names.
CREATE OR REPLACE FUNCTION pgrank.query_tree(id text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    scope CONSTANT jsonb := pgrank.scope(id, (pgrank.version(id)).layout);
    tree text;
BEGIN
    PERFORM pgrank.run_template(t.body, scope, t.name) FROM pgrank.templates t WHERE t.name = 'scripts/parse';
    SELECT p.prosqlbody INTO tree FROM pg_proc p WHERE p.oid = to_regproc((scope ->> 'fn') || 'parsed');
    RAISE SQLSTATE 'PR000';
EXCEPTION WHEN SQLSTATE 'PR000' THEN
    RETURN tree;
END
$$;

-- The B-trees that new routes need are made by the fill that follows.
CREATE OR REPLACE FUNCTION pgrank.store_routes(id text, routes jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE pgrank.indexes i SET layout = i.layout || jsonb_build_object('routes', routes)
    WHERE i.name = id AND i.layout -> 'routes' IS DISTINCT FROM routes;
    PERFORM pgrank.generate(id, with_tables => false) WHERE FOUND;
END
$$;
