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

-- The names in a query that may be those of relations, as source/relations.sql takes them.
CREATE OR REPLACE FUNCTION pgrank.table_names(query text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT coalesce(jsonb_agg(DISTINCT jsonb_build_object('name', token)), '[]') FROM pgrank.query_tokens(query) WHERE is_table);

-- The current names of the columns that were renamed, each with the name that the definition has. A name
-- goes before a number, which holds only in the same relation.
CREATE OR REPLACE FUNCTION pgrank.renamed_columns(known jsonb, relation jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT jsonb_object_agg(c.key, k -> 'name')
    FROM jsonb_array_elements(known -> 'columns') k, jsonb_each(relation -> 'columns') c
    WHERE NOT relation -> 'columns' ? (k ->> 'name') AND NOT jsonb_path_query_array(known, '$.columns[*].name') ? c.key
      AND CASE WHEN known -> 'oid' = relation -> 'oid' THEN c.value -> 'number' = k -> 'number' ELSE c.key = k ->> 'last' END);

-- The relations that a query names, as pgrank.examine_query takes them. `names` are those that were looked up for it.
CREATE OR REPLACE FUNCTION pgrank.relations_of(query text, description jsonb, names jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT coalesce(jsonb_agg(relation || jsonb_strip_nulls(jsonb_build_object(
               'called', wanted -> 'name', 'renamed', pgrank.renamed_columns(known, relation))) ORDER BY wanted), '[]')
    FROM jsonb_array_elements(pgrank.table_names(query)) wanted,
         jsonb_path_query_first(names, '$[*] ? (@.name == $name)', wanted) known,
         jsonb_array_elements(description -> 'relations') relation
    WHERE coalesce(relation -> 'oid' = known -> 'found', relation -> 'name' = wanted -> 'name') AND (relation -> 'oid')::bigint >= 16384);

-- A description with the name and the OID of the first table that a printed query reads, through any views.
CREATE OR REPLACE FUNCTION pgrank.with_first_table(description jsonb, query text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN description || coalesce((
    WITH RECURSIVE reached (places, views, relation) AS (
        SELECT '{}'::integer[], '{}'::text[], jsonb_build_object('view', jsonb_build_object('query', query))
        UNION ALL
        SELECT r.places || u.n, r.views || u.name, next
        FROM reached r, pgrank.table_uses(r.relation #>> '{view, query}') u, jsonb_array_elements(description -> 'relations') next
        WHERE r.relation #>> '{view, query}' IS NOT NULL AND next ->> 'name' = u.name AND u.name <> ALL (r.views))
    SELECT jsonb_build_object('name', relation -> 'name', 'oid', relation -> 'oid') FROM reached WHERE relation ->> 'kind' <> 'v' ORDER BY places LIMIT 1), '{}');

-- A description as the functions for one table take it.
CREATE OR REPLACE FUNCTION pgrank.one_relation(description jsonb, relation jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN relation || jsonb_build_object('session', description -> 'session');

-- Examines a printed query, and refuses whatever in it cannot be kept. `view` is the view that it defines, or NULL.
CREATE OR REPLACE FUNCTION pgrank.examine_part(definition jsonb, description jsonb, query text, relations jsonb, view jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    source CONSTANT jsonb := pgrank.one_relation(description, description -> 'relations' -> 0);
    examined jsonb;
    fix text;
BEGIN
    examined := pgrank.examine_query(NULL, source, query, relations);
    PERFORM pgrank.check_functions(source, examined);
    PERFORM pgrank.check_operators(examined, (view #> '{view, user_operators}')::bigint);
    PERFORM pgrank.check_relation(r, examined -> 'uses' -> (r ->> 'name'), view #>> '{view, reader}', definition)
    FROM jsonb_array_elements(relations) r WHERE examined -> 'uses' ? (r ->> 'name');
    RETURN examined;
EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR feature_not_supported OR invalid_schema_name OR statement_too_complex THEN
    GET STACKED DIAGNOSTICS fix = PG_EXCEPTION_HINT;
    PERFORM pgrank.refuse_query(coalesce('view ' || (view ->> 'name'), 'the query'), SQLSTATE, SQLERRM, fix);
END
$$;

-- An examined query with each view's own query in its place, and an alias after every table. The result has
-- `sql`, and `parts`: the uses and whole of the query and of those views. `within` has the views that led here.
CREATE OR REPLACE FUNCTION pgrank.expand_views(definition jsonb, description jsonb, examined jsonb, within text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    parts jsonb := jsonb_build_array(jsonb_build_object('uses', examined -> 'uses', 'whole', examined -> 'whole'));
    replacements jsonb := '{}';
    use record;
    query text;
    expanded jsonb;
BEGIN
    FOR use IN
        SELECT u.*, relation
        FROM pgrank.table_uses(examined ->> 'sql') u JOIN jsonb_array_elements(description -> 'relations') relation ON relation ->> 'name' = u.name
        ORDER BY u.n
    LOOP
        expanded := jsonb_build_object('sql', use.name);
        IF use.name = ANY (within) THEN
            PERFORM pgrank.refuse('invalid_object_definition', format('view %s reads itself', use.name), 'Write the recursion with WITH RECURSIVE.');
        ELSIF use.relation ->> 'kind' = 'v' THEN
            query := rtrim(use.relation #>> '{view, query}', ';');
            expanded := pgrank.expand_views(definition, description,
                pgrank.examine_part(definition, description, query, pgrank.relations_of(query, description, '[]'), use.relation), within || use.name);
            parts := parts || (expanded -> 'parts');
            expanded := jsonb_build_object('sql', format('( %s)', expanded ->> 'sql'));
        END IF;
        replacements := replacements || jsonb_build_object(use.n, concat_ws(' ', expanded ->> 'sql', CASE WHEN NOT use.has_alias THEN use.alias END));
    END LOOP;
    query := pgrank.replace_tokens(examined ->> 'sql', replacements);
    IF octet_length(query) > 262144 THEN
        PERFORM pgrank.refuse('program_limit_exceeded', 'with its views written out, the query is longer than 256 KiB', 'Use fewer or smaller views.');
    END IF;
    RETURN jsonb_build_object('sql', query, 'parts', parts);
END
$$;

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

-- The field `relations` of a layout. `names` are those of the description.
CREATE OR REPLACE FUNCTION pgrank.identify_relations(relations jsonb, examined jsonb, names jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT jsonb_agg(jsonb_build_object(
               'name', r -> 'called', 'view', r ->> 'kind' = 'v', 'oid', r -> 'oid', 'last', r -> 'name',
               'columns', ARRAY(
                   SELECT jsonb_build_object('name', given, 'number', r -> 'columns' -> name -> 'number', 'last', name, 'type', coalesce(
                       jsonb_path_query_first(names, '$[*] ? (@.name == $table).columns[*] ? (@.name == $column).type',
                                              jsonb_build_object('table', r -> 'called', 'column', given)),
                       r -> 'columns' -> name -> 'base_type'))
                   FROM jsonb_array_elements_text(examined -> 'uses' -> (r ->> 'name')) name, coalesce(r -> 'renamed' ->> name, name) given)) ORDER BY r -> 'called')
    FROM jsonb_array_elements(relations) r WHERE examined -> 'uses' ? (r ->> 'name'));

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
RETURN pgrank.refuse('feature_not_supported', 'the query reads no table of the source', 'Name one in FROM. Qualify it with its schema, if the search_path does not find it.');
