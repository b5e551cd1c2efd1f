-- What templates use of an index on a query. Its routes are described in internal/route/routes.go.

-- The scope of the copy of one table, in which the fragments that write an input work as they do for any other.
-- `shared` and `shared_fn` start the names of the tables and of the functions that are the whole version's.
CREATE OR REPLACE FUNCTION pgrank.scope_copy(id text, layout jsonb, number integer) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    own CONSTANT text := format('%st%s_', pgrank.own(id, layout), number);
    input CONSTANT jsonb := layout || (layout -> 'inputs' -> (number - 1));
    routes CONSTANT jsonb := layout -> 'routes' -> 'inputs' -> (number - 1);
    columns CONSTANT jsonb := pgrank.scope_items(input -> 'columns', id, input);
    held CONSTANT jsonb := jsonb_path_query_array(columns, '$[*] ? (@.role == "held")');
    generated CONSTANT jsonb := jsonb_path_query_array(columns, '$[*] ? (@.role == "generated")');
BEGIN
    RETURN jsonb_build_object(
        'copy', number, 'own', own, 'shared', pgrank.own(id, layout), 'prefix', format('%st%s_', pgrank.prefix(pgrank.version_number(layout)), number),
        'fn', format('%st%s_', pgrank.own_function(id, layout), number), 'shared_fn', pgrank.own_function(id, layout),
        'table', own || 'input', 'input_table', own || 'input', 'input_name', quote_literal(own || 'input'), 'input_move', own || 'shift',
        'relation', (input ->> 'oid')::oid::regclass::text,  -- of use only where the target is the source
        'identity', pgrank.scope_items(input -> 'identity', id, input),
        'held', held, 'generated', generated, 'derived', generated, 'derives', generated <> '[]',
        'columns', held || generated, 'watched', held || generated, 'feeds_groups', true,
        'visible', jsonb_path_query_array(columns, '$[*] ? (@.source != "tableoid")'),
        'partition_columns', jsonb_path_query_array(columns, '$[*] ? (@.source == "tableoid")'),
        'routed', coalesce(routes ? 'paths', false), 'paths', routes -> 'paths',
        'route_indexes', ARRAY(
            SELECT jsonb_build_object('name', name, 'qualified', quote_literal(own || name),
                                      'method', i -> 'method', 'indexed', i -> 'columns', 'partial', i -> 'partial')
            FROM jsonb_array_elements(routes -> 'indexes') i, left(md5(i::text), 8) name));
END
$$;

-- What stands for one use of a table, given the scope of its copy and the use's routes, if any.
CREATE OR REPLACE FUNCTION pgrank.render_use(number integer, copy jsonb, routes jsonb) RETURNS text
LANGUAGE sql STABLE
RETURN pgrank.render('{{> use}}', copy || jsonb_build_object(
    'use', number, 'narrowed', routes -> 'scans' IS NOT NULL, 'overlapping', jsonb_array_length(routes -> 'scans') > 1,
    'scans', ARRAY(SELECT jsonb_build_object('number', s) FROM jsonb_array_elements(routes -> 'scans') s)), 'query');

-- A layout's query over the copies, with $1 for the clock. Each use that has scans reads only their rows.
CREATE OR REPLACE FUNCTION pgrank.query_over(layout jsonb, copies jsonb, routes_of_uses jsonb) RETURNS text
LANGUAGE sql STABLE SET standard_conforming_strings = on
RETURN (
    SELECT string_agg(CASE
               WHEN token = '"pgrank clock"' THEN '($1'  -- and the call's own closing bracket
               WHEN previous = '"pgrank clock"' THEN ''
               WHEN use IS NULL THEN token
               ELSE pgrank.render_use(use, copies -> ((layout -> 'uses' -> (use - 1) -> 'input')::integer - 1), routes_of_uses -> (use - 1))
           END, '' ORDER BY n)
    FROM (SELECT token, n, lag(token) OVER (ORDER BY n) AS previous, substring(token FROM '^"pgrank use (\d+)"$')::integer AS use
          FROM unnest(pgrank.split_sql(layout ->> 'query', '''(?:[^'']|'''')*''')) WITH ORDINALITY t (token, n)) t);

CREATE OR REPLACE FUNCTION pgrank.scope_copies(id text, layout jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN to_jsonb(ARRAY(SELECT pgrank.scope_copy(id, layout, n) FROM generate_series(1, jsonb_array_length(layout -> 'inputs')) n));

-- What a query adds to the scope of any index. Until it has routes, every change recomputes it.
CREATE OR REPLACE FUNCTION pgrank.scope_query(id text, layout jsonb, scope jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    copies CONSTANT jsonb := pgrank.scope_copies(id, layout);
    routes CONSTANT jsonb := coalesce(layout -> 'routes', jsonb_build_object('whole_clock', layout -> 'clock', 'ambiguous', true));
    routed_key CONSTANT jsonb := scope -> 'key' -> ((routes -> 'key')::integer - 1);
BEGIN
    RETURN jsonb_build_object(
        'from_query', true, 'input', '[]'::jsonb, 'inputs', copies, 'shared', scope -> 'own', 'shared_fn', scope -> 'fn',
        'answer', jsonb_build_array(jsonb_build_object(
            'table', (scope ->> 'own') || 'entry', 'watched', scope -> 'sorted', 'feeds_groups', false,
            'columns', scope -> 'results' || '{"column": "seal", "type": "bigint", "base_type": "bigint", "collate": "", "default": "", "nullable": true}')),
        'entry_name', quote_literal((scope ->> 'own') || 'entry'),
        'whole_query', pgrank.query_over(layout, copies, NULL),
        'narrowed_query', CASE WHEN routed_key IS NOT NULL THEN pgrank.query_over(layout, copies, routes -> 'uses') END,
        -- The column of the key that routes lead to, if there is one.
        'routed_key', CASE WHEN routed_key IS NULL THEN '[]' ELSE jsonb_build_array(routed_key || jsonb_build_object(
            'equals', routes -> 'equals', 'leads', routes -> 'key' = '1',
            'btree', quote_literal(format('%sentry_by_%s', scope ->> 'own', routed_key ->> 'column')))) END,
        'scans', routes -> 'scans', 'windows', coalesce(routes -> 'windows', '[]'), 'has_windows', routes ? 'windows',
        'uses_clock', layout -> 'clock', 'whole_clock', routes -> 'whole_clock', 'ambiguous', routes -> 'ambiguous',
        'time_zone', quote_literal(coalesce(layout ->> 'time_zone', 'UTC')),
        'refresh_every', quote_literal(layout ->> 'refresh_every'));
END
$$;
