-- The target's part in a link, which is an index's likeness on a separate source. See internal/admin/link.

-- A digest of all that a link's objects must have as the index does. The sessions of a source's links
-- list theirs in the setting pgrank.link_shapes, and pgrank.require_answer refuses any other.
CREATE OR REPLACE FUNCTION pgrank.shape_of(i pgrank.indexes) RETURNS text
LANGUAGE sql STABLE
RETURN coalesce(i.layout #>> '{version, link_shape}', CASE WHEN i.name IS NOT NULL THEN
    left(encode(sha256(jsonb_send(jsonb_build_array(pgrank.public_name(i.name), i.definition, pgrank.signature(i.layout)))), 'hex'), 16) END);

CREATE OR REPLACE FUNCTION pgrank.link_shape(index_name text) RETURNS text
LANGUAGE sql STABLE
RETURN pgrank.shape_of(pgrank.in_service(index_name));

-- The SQL that makes a link's objects on the source, from the index's own as they are here.
CREATE OR REPLACE FUNCTION pgrank.link_script(index_name text, server text, dblink_schema text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home oid := to_regnamespace(quote_ident(index_name));
    layout jsonb := (pgrank.in_service(index_name)).layout;
    views jsonb;
    functions jsonb;
BEGIN
    IF NOT pgrank.intact(index_name) THEN
        PERFORM pgrank.refuse('object_not_in_prerequisite_state', format('a part of rank index "%s" has been dropped', index_name),
            format('Run "replicator index rebuild %I", and link it once it is ready.', index_name));
    END IF;

    -- A collation in the index's own schema stands for the source's default.
    SELECT jsonb_agg(jsonb_build_object('view', c.relname, 'columns', (
               SELECT jsonb_agg(jsonb_build_object(
                          'identifier', quote_ident(a.attname), 'type', format_type(a.atttypid, a.atttypmod),
                          'collate', coalesce(' COLLATE ' || l.oid::regcollation, '')) ORDER BY a.attnum)
               FROM pg_attribute a LEFT JOIN pg_collation l ON l.oid = a.attcollation AND l.collnamespace <> home
               WHERE a.attrelid = c.oid)))
    INTO views FROM pg_class c WHERE c.relnamespace = home AND c.relname = ANY (pgrank.public_views());

    SELECT jsonb_agg(jsonb_build_object(
               'function', p.proname, 'declarations', pg_get_function_arguments(p.oid), 'type', p.prorettype::regtype,
               'set', p.proretset, 'rows', p.prorows,
               'parameters', (SELECT coalesce(jsonb_agg(jsonb_build_object('n', n)), '[]') FROM generate_series(1, p.pronargs) n)))
    INTO functions FROM pg_proc p WHERE p.pronamespace = home AND p.proname = ANY (pgrank.public_functions());

    RETURN pgrank.render_script((SELECT t.body FROM pgrank.templates t WHERE t.name = 'scripts/link'), jsonb_build_object(
        'schema', quote_ident(index_name), 'index_name', quote_literal(index_name),
        'server', quote_ident(server), 'server_name', quote_literal(server), 'dblink', quote_ident(dblink_schema),
        'views', views, 'functions', functions,
        -- A link's functions run no expression, but reading a row runs the checks of its domains.
        'user_functions', layout ? 'search_path' AND pgrank.function_schemas('{}', ARRAY[format('%I.ranked', index_name)::regtype::oid]) <> '[]',
        'search_path', pgrank.search_path(layout -> 'search_path')), 'scripts/link');
END
$$;
