-- The queries that read an index's rows, by name: from the source, where its table now has the name
-- given, or with NULL from the side tables. Nothing of pgrank need be installed where they run.
-- For an index on a query, `input` says which of its tables, from 1.
CREATE OR REPLACE FUNCTION pgrank.queries(i pgrank.indexes, table_name text, input integer DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    stamp jsonb := coalesce(i.layout -> 'inputs' -> (input - 1), i.layout) -> 'stamp';
    -- On the source, the default collation is the right one.
    layout CONSTANT jsonb := CASE WHEN table_name IS NULL THEN i.layout ELSE i.layout || '{"locale": null}' END;
    scope jsonb := pgrank.scope(i.name, layout);
BEGIN
    scope := scope || coalesce(scope -> 'inputs' -> (input - 1), '{}');
    scope := scope || jsonb_build_object(
        'stored', table_name IS NULL, 'relation', coalesce(table_name, scope ->> 'input_table'),
        'stamped', stamp <> 'null', 'stamp', quote_ident(stamp ->> 'name'), 'stamp_type', stamp -> 'type',
        'stamp_is_time', coalesce(stamp ->> 'type' ^@ 'timestamp', false));
    RETURN (SELECT jsonb_object_agg(split_part(t.name, '/', 2), pgrank.render(t.body, scope, t.name))
            FROM pgrank.templates t WHERE t.name ^@ 'queries/') || jsonb_build_object('relation', scope -> 'relation');
END
$$;
