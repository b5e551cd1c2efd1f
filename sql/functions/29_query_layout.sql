-- The layout of an index on a query. It has what 24_layout.sql describes, but no identity, and:
--
--   inputs          one for each table, in order of first use: {table, oid, columns, identity, stamp}, the last three
--                   as in the layout of one table. With `every_column`, the query reads whole rows.
--   uses            [{input}], for each place where a table is read. Inputs count from 1.
--   query           one SELECT in normal form, with its views expanded. The table of use N is the token "pgrank use N",
--                   which an alias follows. The clock is the call "pgrank clock"().
--   columns         one of role `result` for each output of the query
--   clock           whether the query uses it
--   time_zone       absent for UTC
--   refresh_every   an interval
--   views           [{name, oid}], at any depth
--   relations       what identifies those that the definition names, so that they are found after a rename:
--                   [{name, view, oid, last, columns: [{name, number, last, type}]}]. `last` is the name at this
--                   planning, and `type` the base type at the first.
--   current_query   the definition's query with its columns' current names; absent if none was renamed
--
-- Its description is {session, names, relations}: see source/relations.sql and source/describe.sql. That of a new
-- definition also has the `name` and `oid` of the first table.

-- The input for one table, with the `schemas` of its columns.
CREATE OR REPLACE FUNCTION pgrank.plan_input(source jsonb, capture text, parts jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    identity jsonb := pgrank.plan_identity(source, capture);
    columns jsonb := pgrank.plan_columns((
        SELECT jsonb_agg(pgrank.plan_column(source, c.key) ORDER BY c.value -> 'number') FROM jsonb_each(source -> 'columns') c
        WHERE pgrank.table_identity(source, capture) ? c.key
           OR parts @> jsonb_build_array(jsonb_build_object('uses', jsonb_build_object(source ->> 'name', ARRAY[c.key])))), source);
BEGIN
    identity := pgrank.number_items(identity, columns);
    RETURN jsonb_build_object(
        'oid', source -> 'oid',
        'identity', pgrank.plan_terms(identity, identity),
        'columns', pgrank.loosen_columns(pgrank.with_partition_column(columns, source, capture), identity),
        'schemas', jsonb_path_query_array(columns, '$[*].schemas[*]'),
        'stamp', pgrank.plan_stamp(source, capture))
        || CASE WHEN parts @> jsonb_build_array(jsonb_build_object('whole', ARRAY[source ->> 'name'])) THEN '{"every_column": true}'::jsonb ELSE '{}' END;
END
$$;

-- The outputs of a query, as columns of a layout that also have a `name`.
CREATE OR REPLACE FUNCTION pgrank.plan_query_outputs(examined jsonb, never_null text[]) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(jsonb_agg(o || jsonb_build_object(
               'column', 'c' || n, 'role', 'result', 'sql', quote_ident(o ->> 'name'), 'nullable', quote_ident(o ->> 'name') <> ALL (never_null)) ORDER BY n), '[]')
    FROM jsonb_array_elements(examined -> 'outputs') WITH ORDINALITY l (o, n));

-- The terms of one of a definition's lists. Refuses a name that is no output's.
CREATE OR REPLACE FUNCTION pgrank.plan_query_terms(terms jsonb, outputs jsonb, flag text) RETURNS jsonb
LANGUAGE sql AS $$
    SELECT pgrank.refuse('undefined_column', format('"%s" of %s is not an output of the query', t ->> 'name', flag),
        format('Its outputs are %s. Name an expression with AS.', (SELECT string_agg(o ->> 'sql', ', ') FROM jsonb_array_elements(outputs) o)))
    FROM jsonb_array_elements(terms) t WHERE NOT outputs @> jsonb_build_array(jsonb_build_object('name', t -> 'name'));
    SELECT pgrank.plan_terms(terms, outputs);
$$;

CREATE OR REPLACE FUNCTION pgrank.plan_query(definition jsonb, description jsonb, bucket_size integer, fanout integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET jit = off AS $$
DECLARE
    named CONSTANT jsonb := pgrank.relations_of(definition ->> 'query', description, description -> 'names');
    by_name CONSTANT jsonb := (SELECT jsonb_object_agg(r ->> 'name', r) FROM jsonb_array_elements(description -> 'relations') r);
    given CONSTANT jsonb := (SELECT coalesce(jsonb_object_agg(r ->> 'name', r -> 'called'), '{}') FROM jsonb_array_elements(named) r);
    source CONSTANT jsonb := pgrank.one_relation(description, description -> 'relations' -> 0);
    examined jsonb;
    expanded jsonb;
    tables text[];
    inputs jsonb;
    copied jsonb;
    outputs jsonb;
    query text;
    schemas jsonb;
    layout jsonb;
BEGIN
    PERFORM pgrank.refuse('undefined_table', format('table %s no longer exists on the source', wanted ->> 'name'), 'Create it again, or drop the index.')
    FROM jsonb_array_elements(pgrank.table_names(definition ->> 'query')) wanted
    WHERE cardinality(parse_ident(wanted ->> 'name')) = 2 AND NOT named @> jsonb_build_array(jsonb_build_object('called', wanted -> 'name'));
    examined := pgrank.examine_part(definition, description, definition ->> 'query', named, NULL);
    expanded := pgrank.expand_views(definition, description, examined, '{}');
    tables := ARRAY(SELECT u.name FROM pgrank.table_uses(expanded ->> 'sql') u WHERE by_name ? u.name GROUP BY u.name ORDER BY min(u.n));
    IF tables = '{}' THEN
        PERFORM pgrank.refuse_no_table();
    END IF;
    SELECT jsonb_agg(pgrank.plan_input(pgrank.one_relation(description, by_name -> name), definition ->> 'capture', expanded -> 'parts')
                     || jsonb_build_object('table', coalesce(given ->> name, name)) ORDER BY n)
    INTO inputs FROM unnest(tables) WITH ORDINALITY t (name, n);

    -- Once more, over tables like the copies: those decide the types of the outputs.
    copied := pgrank.examine_part(definition, description, expanded ->> 'sql', (
        SELECT jsonb_agg(by_name -> name || jsonb_build_object('called', name, 'deferrable', NULL, 'columns', (
                   SELECT jsonb_object_agg(c ->> 'source', c || jsonb_build_object('number', place))
                   FROM jsonb_array_elements(inputs -> (n::integer - 1) -> 'columns') WITH ORDINALITY l (c, place) WHERE c ->> 'source' <> 'tableoid')))
        FROM unnest(tables) WITH ORDINALITY t (name, n)), NULL);
    outputs := pgrank.plan_query_outputs(copied, pgrank.never_null_outputs(expanded ->> 'sql', by_name));
    query := pgrank.with_one_clock(expanded ->> 'sql');
    schemas := pgrank.join_schemas(jsonb_path_query_array(inputs, '$[*].schemas[*]'), pgrank.function_schemas(
        ARRAY(SELECT p.oid FROM pgrank.functions_in(copied ->> 'tree') p), pgrank.oids_in(copied ->> 'tree', 'consttype|resulttype|row_typeid')));

    layout := jsonb_build_object(
        'key', pgrank.plan_query_terms((SELECT jsonb_agg(jsonb_build_object('name', name)) FROM jsonb_array_elements(definition -> 'key') name), outputs, '--key'),
        'partition_by', pgrank.plan_query_terms(definition -> 'partition_by', outputs, '--partition-by'),
        'order_by', pgrank.plan_query_terms(definition -> 'order_by', outputs, '--order-by'),
        'tie_break', pgrank.plan_query_terms(definition -> 'tie_break', outputs, '--tie-break'));
    PERFORM pgrank.check_terms(layout, bucket_size, fanout);
    layout := layout || jsonb_build_object(
        'columns', (SELECT jsonb_agg(c - 'name' ORDER BY n)
                    FROM jsonb_array_elements(pgrank.loosen_columns(outputs, jsonb_path_query_array(layout, '$.*[*]'))) WITH ORDINALITY l (c, n)),
        'outputs', (SELECT jsonb_agg(jsonb_build_object('name', o -> 'name', 'sql', o -> 'sql', 'column', o -> 'column') ORDER BY n)
                    FROM jsonb_array_elements(outputs) WITH ORDINALITY l (o, n)),
        'inputs', to_jsonb(ARRAY(SELECT input - 'schemas' FROM jsonb_array_elements(inputs) input)),
        'clock', query <> expanded ->> 'sql',
        'refresh_every', definition -> 'refresh_every',
        'views', (SELECT coalesce(jsonb_agg(jsonb_build_object('name', coalesce(given ->> key, key), 'oid', value -> 'oid') ORDER BY key), '[]')
                  FROM jsonb_each(by_name) WHERE value ->> 'kind' = 'v' AND jsonb_path_exists(expanded, '$.parts[*].uses.keyvalue() ? (@.key == $name)', value)),
        'relations', pgrank.identify_relations(named, examined, description -> 'names'),
        'table_names', tables,
        'where', NULL,
        'aggregates', NULL,
        'polled', definition ->> 'capture' <> 'wal',
        'locale', pgrank.foreign_locale(source),
        'bucket_size', bucket_size,
        'fanout', fanout);
    RETURN layout
        || (SELECT jsonb_build_object(
                'uses', jsonb_agg(jsonb_build_object('input', input) ORDER BY n),
                'query', pgrank.replace_tokens(query, jsonb_object_agg(n, format('"pgrank use %s"', number))))
            FROM (SELECT u.n, array_position(tables, u.name) AS input, row_number() OVER (ORDER BY u.n) AS number
                  FROM pgrank.table_uses(query) u WHERE u.name = ANY (tables)) use)
        || jsonb_strip_nulls(jsonb_build_object(
            'time_zone', definition -> 'time_zone',
            'current_query', CASE WHEN named @? '$[*].renamed' THEN pgrank.rename_tables(examined ->> 'sql', given) END))
        || pgrank.plan_user_settings(source, schemas);
END
$$;

CREATE OR REPLACE FUNCTION pgrank.refuse_no_table() RETURNS void
LANGUAGE sql
RETURN pgrank.refuse('feature_not_supported', 'the query reads no table of the source',
    'Name one in FROM. Qualify it with its schema, if the search_path does not find it.');
