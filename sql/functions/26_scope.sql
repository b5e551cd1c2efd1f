-- Turns a layout into the scope that the templates are rendered in.

-- Completes columns, outputs or terms with all that templates use of the column behind each.
CREATE OR REPLACE FUNCTION pgrank.scope_items(items jsonb, index_name text, layout jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(jsonb_agg(term || CASE WHEN term ? 'descending' THEN jsonb_build_object('term', jsonb_build_array(term)) ELSE '{}' END
                              ORDER BY n), '[]')
    FROM jsonb_array_elements(pgrank.with_columns(items, layout)) WITH ORDINALITY i (facts, n),
    LATERAL (SELECT facts ->> 'base_type' IN ('smallint', 'integer', 'bigint') AS is_integer) f,
    LATERAL (SELECT facts || jsonb_build_object(
        'n', n,
        'identifier', quote_ident(facts ->> 'name'),
        'argument_type', CASE WHEN is_integer THEN 'bigint' ELSE facts ->> 'base_type' END,
        'default', '',
        'as_declared', coalesce('::' || coalesce(facts ->> 'declared', CASE WHEN (facts -> 'is_domain')::boolean THEN facts ->> 'type' END), ''),
        'is_computed', facts ->> 'role' = 'computed',
        'in_key', layout -> 'key' @> jsonb_build_array(jsonb_build_object('column', facts -> 'column')),
        'collate', coalesce(' COLLATE ' || CASE
            WHEN facts ->> 'collation' = 'pg_catalog."default"' AND layout ->> 'locale' IS NOT NULL
            THEN pgrank.default_collation(index_name, layout) ELSE facts ->> 'collation' END, ''))
        || CASE WHEN NOT facts ? 'descending' THEN '{}' ELSE jsonb_build_object(
        -- A domain over an enum has no operators of its own.
        'cast', CASE WHEN (facts -> 'is_domain')::boolean AND NOT is_integer THEN '::' || (facts ->> 'base_type') ELSE '' END,
        'direction', pgrank.term_direction(facts, false),
        'operators', pgrank.operators(CASE WHEN (facts -> 'nullable')::boolean THEN 'anyarray' ELSE facts ->> 'base_type' END::regtype)
    ) END AS term OFFSET 0) t);  -- or else it is computed again for each use

-- The terms that can still decide an order after the earlier ones. Every list keeps at least one.
CREATE OR REPLACE FUNCTION pgrank.deciding_terms(terms jsonb, earlier jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT coalesce(jsonb_agg(term ORDER BY n), jsonb_build_array(terms -> -1))
    FROM (SELECT term, n, row_number() OVER (PARTITION BY term -> 'column', term -> 'collation' ORDER BY n) AS occurrence
          FROM jsonb_array_elements(earlier || terms) WITH ORDINALITY t (term, n)) t
    WHERE occurrence = 1 AND n > jsonb_array_length(earlier));

-- Whether values that compare equal are sure to be identical, unlike 1.0 and 1.00.
CREATE OR REPLACE FUNCTION pgrank.equal_is_identical(held jsonb) RETURNS boolean
LANGUAGE sql STABLE
RETURN (held ->> 'base_type')::regtype = ANY ('{bool, int2, int4, int8, date, timestamp, timestamptz, uuid, text, varchar}'::regtype[])
   AND coalesce((SELECT collisdeterministic FROM pg_collation WHERE oid = to_regcollation(held ->> 'collation')), true)
    OR (SELECT typtype = 'e' FROM pg_type WHERE oid = (held ->> 'base_type')::regtype);

-- The layout's columns that a list of items refers to, each once.
CREATE OR REPLACE FUNCTION pgrank.columns_of(items jsonb, layout jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN jsonb_path_query_array(layout, '$.columns[*] ? (@.column == $items[*].column)', jsonb_build_object('items', items));

-- What templates use of a grouped index's aggregates. A counter is a total that a group's entry
-- stores, and that each row coming or going moves. NaN counts as both infinities, whose sum it is.
CREATE OR REPLACE FUNCTION pgrank.scope_aggregates(layout jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    WITH aggregate AS (
        SELECT n, a, a ->> 'function' AS function, 'r.' || (a ->> 'operand') AS operand, to_regtype(a ->> 'summed')::text AS summed
        FROM jsonb_array_elements(coalesce(nullif(layout -> 'aggregates', 'null'), '[]')) WITH ORDINALITY l (a, n))
    SELECT jsonb_build_object(
        'aggregates', (
            SELECT coalesce(jsonb_agg(a || jsonb_build_object(
                       'n', n, 'name', pgrank.aggregate_name(a ->> 'sql'),
                       'counts', function = 'count', 'sums', summed IS NOT NULL, 'averages', function = 'avg',
                       'decimal', summed IS NOT DISTINCT FROM 'numeric', 'unbounded', coalesce(summed IN ('numeric', 'interval'), false),
                       'scales_differ', a ->> 'scale' IS NOT NULL,
                       'seeks', function IN ('min', 'max'), 'highest', function <> 'min',
                       'sought', coalesce(a ->> 'scale', a ->> 'operand')) ORDER BY n), '[]')
            FROM aggregate),
        'counters', (
            SELECT coalesce(jsonb_agg(jsonb_build_object(
                       'column', name || n, 'type', type, 'base_type', type, 'collate', '', 'nullable', false, 'is_computed', false,
                       'default', 'DEFAULT ''0''', 'call', call, 'condition', condition, 'trimmed', type = 'numeric') ORDER BY n, name), '[]')
            FROM aggregate,
            LATERAL (SELECT CASE summed WHEN 'numeric' THEN format('scale(%s) IS NOT NULL', operand)
                                        WHEN 'interval' THEN format('isfinite(%s)', operand) END AS finite) f,
            LATERAL (VALUES
                ('count', 'bigint', format('count(%s)', coalesce(operand, '*')), 'true', function NOT IN ('min', 'max')),
                ('sum', CASE summed WHEN 'smallint' THEN 'bigint' WHEN 'integer' THEN 'bigint' WHEN 'bigint' THEN 'numeric' ELSE summed END,
                 format('sum(%s)', operand), coalesce(finite, 'true'), summed IS NOT NULL),
                ('highs', 'bigint', 'count(*)', format('NOT %s AND %s > ''0''', finite, operand), finite IS NOT NULL),
                ('lows', 'bigint', 'count(*)', format('NOT %s AND %s::text IN (''NaN'', ''-Infinity'', ''-infinity'')', finite, operand), finite IS NOT NULL)
            ) c (name, type, call, condition, needed)
            WHERE needed),
        'sought_columns', (
            SELECT coalesce(jsonb_agg(DISTINCT jsonb_build_object('sought', coalesce(a ->> 'scale', a ->> 'operand'))), '[]')
            FROM aggregate WHERE function IN ('min', 'max') OR a ->> 'scale' IS NOT NULL),
        'recomputed', pgrank.upkeep(layout) IS NOT DISTINCT FROM 'recompute'));

-- The nullable columns that the B-tree on the order holds beside their arrays, so that counting reads no
-- entry. It has room for 32 columns, and for no long value twice.
CREATE OR REPLACE FUNCTION pgrank.included_columns(scope jsonb) RETURNS text
LANGUAGE sql STABLE
RETURN array_to_string(ARRAY(
    SELECT c ->> 'column'
    FROM jsonb_array_elements(scope -> 'sorted') WITH ORDINALITY l (c, n) JOIN pg_type t ON t.oid = (c ->> 'base_type')::regtype
    WHERE (c -> 'nullable')::boolean AND (t.typlen > 0 OR t.oid = 'numeric'::regtype)
    ORDER BY n LIMIT greatest(32 - jsonb_array_length(scope -> 'sort'), 0)), ', ');

CREATE OR REPLACE FUNCTION pgrank.scope(index_name text, layout jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    id CONSTANT text := index_name;  -- of a version. The argument has the name that it was released with.
    own CONSTANT text := pgrank.own(id, layout);
    grouped boolean := pgrank.upkeep(layout) IS NOT NULL;
    part jsonb := layout -> 'partition_by';
    -- by_value and count_between search the first order column, so it stays even if it decides nothing.
    lead jsonb := jsonb_build_array(layout -> 'order_by' -> 0);
    ordering jsonb := CASE WHEN part @> jsonb_build_array(jsonb_build_object('column', lead -> 0 -> 'column', 'collation', lead -> 0 -> 'collation'))
                           THEN lead ELSE '[]' END
                      || pgrank.deciding_terms(layout -> 'order_by', part);
    tie jsonb := pgrank.deciding_terms((layout -> 'tie_break') || (layout -> 'key'), part || ordering);
    sort jsonb := part || ordering || tie;
    bucket_size integer := layout -> 'bucket_size';
    scope jsonb;
    input jsonb;
    entries jsonb;
BEGIN
    SELECT jsonb_object_agg(list, pgrank.scope_items(items, index_name, layout)) || pgrank.scope_aggregates(layout) INTO scope
    FROM (VALUES
        ('held', pgrank.columns(layout, '{held}')),
        ('generated', pgrank.columns(layout, '{generated}')),
        ('computed', pgrank.columns(layout, '{computed}')),
        ('results', pgrank.columns(layout, '{result}')),
        ('grouping', pgrank.columns_of(layout -> 'key', layout)),
        ('shifted', pgrank.columns_of((layout -> 'key') || (
            SELECT coalesce(jsonb_agg(jsonb_build_object('column', operand)), '[]')
            FROM jsonb_path_query(layout, '$.aggregates[*] ? (@.function != "min" && @.function != "max").operand') operand), layout)),
        ('sorted', pgrank.columns_of(sort, layout)),
        ('outputs', (SELECT jsonb_agg(o || jsonb_build_object('from_bucket', pgrank.equal_is_identical(o)
                                          AND part @> jsonb_build_array(jsonb_build_object('column', o -> 'column'))) ORDER BY n)
                     FROM jsonb_array_elements(pgrank.with_columns(layout -> 'outputs', layout)) WITH ORDINALITY l (o, n))),
        ('identity', layout -> 'identity'),
        ('key', layout -> 'key'),
        ('given', part || (layout -> 'order_by')),  -- the arguments of rank_for
        ('partition', part),
        ('lead', lead),
        ('order', ordering),
        ('tie', tie),                               -- the tie-break and the key
        ('tie_lead', jsonb_build_array(tie -> 0)),
        ('value', part || ordering),                -- equal for the entries of one tie
        ('within', ordering || tie),                -- the order within a partition
        ('sort', sort)) l (list, items);

    -- Each of these is a table, with the columns whose changes the next stage must hear of, and the
    -- condition that lets a query read it in the order of the groups.
    input := jsonb_build_object(
        'table', own || CASE WHEN grouped THEN 'input' ELSE 'entry' END,
        'columns', (scope -> 'held') || (scope -> 'generated') || (scope -> 'computed'),
        'watched', scope -> CASE WHEN grouped THEN 'shifted' ELSE 'sorted' END, 'feeds_groups', grouped, 'by_group', 'e.ordered');
    entries := jsonb_build_object(
        'table', own || 'entry',
        'columns', (scope -> 'grouping') || (scope -> 'results') || (scope -> 'counters'),
        'watched', scope -> 'sorted', 'feeds_groups', false, 'by_group', 'e.keyed');

    scope := scope || jsonb_build_object(
        'from_query', false,
        'partition_columns', jsonb_path_query_array(scope, '$.held[*] ? (@.source == "tableoid")'),
        'input', jsonb_build_array(input), 'inputs', jsonb_build_array(input),  -- for a query, none and its copies
        'groups', CASE WHEN grouped THEN jsonb_build_array(entries) ELSE '[]' END,
        'grouped', grouped,
        'input_table', input -> 'table',
        'input_name', quote_literal(input ->> 'table'),
        'input_move', own || CASE WHEN grouped THEN 'shift' ELSE 'move' END,
        'derived', (scope -> 'generated') || (scope -> 'computed'),
        'derives', layout ->> 'where' IS NOT NULL OR pgrank.columns(layout, '{generated, computed}') <> '[]',
        'polled', layout -> 'polled',
        'user_functions', layout ? 'search_path',
        'search_path', pgrank.search_path(layout -> 'search_path'),
        'user_settings', pgrank.setting_clauses(nullif(layout -> 'settings', 'null')),
        'where', coalesce(layout ->> 'where', 'true'),
        'hides_entries', layout ->> 'where' IS NOT NULL AND NOT grouped,
        'key_nullable', scope -> 'key' @> '[{"nullable": true}]',
        'schema', quote_ident(pgrank.public_name(id)),
        'index_name', quote_literal(pgrank.public_name(id)),
        'id', quote_literal(id),
        'own', own,
        'fn', pgrank.own_function(id, layout),
        'prefix', pgrank.prefix(pgrank.version_number(layout)),
        'ids', quote_literal(own || 'ids'),
        'default_collation', pgrank.default_collation(id, layout),
        'kinds', (SELECT jsonb_agg(jsonb_build_object('kind', k, 'at_start', k = 0, 'at_value', k = 1, 'in_tie', k = 2))
                  FROM unnest('{1, 2, 0}'::integer[]) k),  -- the commonest first
        'fetched', array_to_string(ARRAY(SELECT 'e.' || (c ->> 'column') FROM jsonb_array_elements(scope -> 'sorted') c), ', '),
        'fetching_all', jsonb_build_array(jsonb_build_object('fetched', (
            SELECT string_agg('e.' || (c ->> 'column'), ', ') FROM jsonb_array_elements(pgrank.columns_of(sort || (layout -> 'outputs'), layout)) c))),
        'partitioned', part <> '[]',
        'any_nullable', scope -> 'sort' @> '[{"nullable": true}]',
        'including', coalesce('INCLUDE (' || nullif(pgrank.included_columns(scope), '') || ')', ''),
        'key_is_identity', jsonb_path_query_array(layout, '$.key[*].column') = jsonb_path_query_array(layout, '$.identity[*].column') AND NOT grouped,
        'order_terms', jsonb_array_length(ordering),
        'several_terms', jsonb_array_length(ordering) > 1,
        'lead_type', scope -> 'lead' -> 0 -> 'argument_type',
        'size_name', pgrank.unused_name('size', ARRAY(SELECT t ->> 'name' FROM jsonb_array_elements(part) t)),
        'own_collation', layout ->> 'locale' IS NOT NULL,
        'locale', quote_literal(layout -> 'locale' ->> 'name'),
        'locale_provider', CASE layout -> 'locale' ->> 'provider' WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
        'bucket_size', bucket_size,
        'bucket_max', 2 * bucket_size,
        'bucket_min', greatest(bucket_size / 4, 1),
        'slotted', pgrank.storage_format(layout) > 1,
        'leaf_fanout', least((layout -> 'fanout')::integer, 64),
        'fanout', layout -> 'fanout');
    RETURN CASE WHEN layout ? 'query' THEN scope || pgrank.scope_query(id, layout, scope) ELSE scope END;
END
$$;
