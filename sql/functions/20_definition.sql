-- A definition is what the user asked for, parsed and freed of the caller's search_path:
--
--   select                               [{name, source}]
--   partition_by, order_by, tie_break    [{name, collation, descending, nulls_first}]
--   bypass_rls                           boolean
--
-- collation and nulls_first are null where the user left them out. None of the user's text is run.

-- The items of a list, split at the commas outside quotes and brackets.
CREATE OR REPLACE FUNCTION pgrank.list_items(list text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    items text[] := '{""}';
    depth integer := 0;
    token text;
BEGIN
    IF coalesce(list ~ '^\s*$', true) THEN
        RETURN '{}';
    END IF;
    FOR token IN SELECT m[1] FROM regexp_matches(list, '"[^"]*"|''[^'']*''|[^"''(),\[\]]+|.', 'g') m LOOP
        depth := depth + CASE WHEN token IN ('(', '[') THEN 1 WHEN token IN (')', ']') THEN -1 ELSE 0 END;
        IF token = ',' AND depth = 0 THEN
            items := items || ''::text;
        ELSE
            items[cardinality(items)] := items[cardinality(items)] || token;
        END IF;
    END LOOP;
    RETURN ARRAY(SELECT btrim(item, E' \t\r\n') FROM unnest(items) item);
END
$$;

CREATE OR REPLACE FUNCTION pgrank.parse_select(list text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    items jsonb := '[]';
    item text;
    part text[];
BEGIN
    FOREACH item IN ARRAY pgrank.list_items(list) LOOP
        part := regexp_match(item, format('^(%1$s)(?:\s+AS\s+(%1$s))?$', pgrank.identifier_pattern()), 'i');
        IF part IS NULL THEN
            PERFORM pgrank.refuse('feature_not_supported', format('--select item "%s" is not a column', item),
                'List columns with commas between them, each as "column" or "column AS name". Expressions are not supported.');
        END IF;
        items := items || jsonb_build_object(
            'source', pgrank.parse_name(part[1])::name,
            'name', pgrank.parse_name(coalesce(part[2], part[1]))::name);
    END LOOP;
    RETURN items;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.parse_terms(list text, flag text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    modifiers CONSTANT text := '(?:\s+(ASC|DESC))?(?:\s+NULLS\s+(FIRST|LAST))?';
    terms jsonb := '[]';
    item text;
    part text[];
    known_collation text;
BEGIN
    FOREACH item IN ARRAY pgrank.list_items(list) LOOP
        part := regexp_match(item, format('^(%1$s)(?:\s+COLLATE\s*(%1$s(?:\.%1$s)?))?%2$s$', pgrank.identifier_pattern(), modifiers), 'i');
        IF part IS NULL AND item ~ '[-+*/%|:(\[]' THEN
            PERFORM pgrank.refuse('syntax_error', format('%s takes names, but "%s" is an expression', flag, item),
                'Rank by a column that holds the value.');
        ELSIF flag = '--partition-by' AND (part IS NULL OR num_nonnulls(VARIADIC part[2:]) > 0) THEN
            PERFORM pgrank.refuse('syntax_error', format('cannot read "%s" in %s', item, flag),
                'List column names with commas between them. A partition has no order.');
        ELSIF part IS NULL THEN
            PERFORM pgrank.refuse('syntax_error', format('cannot read "%s" in %s', item, flag),
                'Write each item as: name [COLLATE collation] [ASC | DESC] [NULLS FIRST | NULLS LAST], with commas between items.');
        END IF;

        SELECT format('%s.%I', c.collnamespace::regnamespace, c.collname) INTO known_collation
        FROM pg_catalog.pg_collation c WHERE c.oid = to_regcollation(part[2]);
        IF part[2] IS NOT NULL AND known_collation IS NULL THEN
            PERFORM pgrank.refuse('undefined_object', format('collation %s does not exist in the target database', part[2]),
                'Most collation names need double quotes, as in COLLATE "C". The catalog pg_collation lists them.');
        END IF;
        terms := terms || jsonb_build_object(
            'name', pgrank.parse_name(part[1])::name,
            'collation', known_collation,
            'descending', coalesce(upper(part[3]) = 'DESC', false),
            'nulls_first', upper(part[4]) = 'FIRST');
    END LOOP;
    RETURN terms;
END
$$;

-- Collations are looked up in the caller's search_path.
CREATE OR REPLACE FUNCTION pgrank.parse_definition(
    order_by text, partition_by text, tie_break text, select_list text, where_clause text, group_by text,
    capture text, bypass_rls boolean) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    IF cardinality(pgrank.list_items(order_by)) = 0 THEN
        PERFORM pgrank.refuse('invalid_parameter_value', '--order-by is empty', 'Name what to rank by, as in --order-by ''score DESC''.');
    ELSIF where_clause ~ '\S' OR group_by ~ '\S' THEN
        PERFORM pgrank.refuse('feature_not_supported', '--where and --group-by are not supported',
            'Rank a table that has one row for each entry.');
    ELSIF lower(btrim(capture)) <> 'wal' THEN
        PERFORM pgrank.refuse('feature_not_supported', format('--capture %s is not supported', capture), 'Use --capture wal.');
    END IF;
    RETURN jsonb_build_object(
        'select', pgrank.parse_select(select_list),
        'partition_by', pgrank.parse_terms(partition_by, '--partition-by'),
        'order_by', pgrank.parse_terms(order_by, '--order-by'),
        'tie_break', pgrank.parse_terms(tie_break, '--tie-break'),
        'bypass_rls', coalesce(bypass_rls, false));
END
$$;

-- Terms as SQL writes them; NULL if there are none.
CREATE OR REPLACE FUNCTION pgrank.print_terms(terms jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT string_agg(concat_ws(' ',
               quote_ident(t ->> 'name'),
               'COLLATE ' || regexp_replace(t ->> 'collation', '^pg_catalog\.', ''),
               CASE WHEN (t -> 'descending')::boolean THEN 'DESC' END,
               CASE t ->> 'nulls_first' WHEN 'true' THEN 'NULLS FIRST' WHEN 'false' THEN 'NULLS LAST' END), ', ' ORDER BY n)
    FROM jsonb_array_elements(terms) WITH ORDINALITY l (t, n));

-- Items {name, source} as a select list; NULL if there are none.
CREATE OR REPLACE FUNCTION pgrank.print_select(items jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT string_agg(concat_ws(' AS ', quote_ident(i ->> 'source'), quote_ident(nullif(i ->> 'name', i ->> 'source'))), ', ' ORDER BY n)
    FROM jsonb_array_elements(items) WITH ORDINALITY l (i, n));

-- The query whose answer on the source an index must equal.
CREATE OR REPLACE FUNCTION pgrank.defining_query(i pgrank.indexes) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN format(
    E'SELECT rank() OVER w, dense_rank() OVER w,\n'
     '       row_number() OVER (%1$sORDER BY %3$s), *\n'
     'FROM (SELECT %4$s FROM %5$s) entries\n'
     'WINDOW w AS (%1$sORDER BY %2$s)',
    'PARTITION BY ' || pgrank.print_terms(i.definition -> 'partition_by') || ' ',
    pgrank.print_terms(i.definition -> 'order_by'),
    concat_ws(', ', pgrank.print_terms(i.definition -> 'order_by'), pgrank.print_terms(i.definition -> 'tie_break'),
              (SELECT string_agg(quote_ident(k ->> 'name'), ', ') FROM jsonb_array_elements(i.layout -> 'key') k)),
    pgrank.print_select(i.layout -> 'outputs'),
    i.source_table);

-- The query that reads what an index holds from the source, in the order of the identity if asked.
CREATE OR REPLACE FUNCTION pgrank.source_query(i pgrank.indexes, table_name text, ordered boolean) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN concat_ws(' ',
    'SELECT', (SELECT string_agg(quote_ident(c ->> 'source'), ', ') FROM jsonb_array_elements(i.layout -> 'columns') c),
    'FROM', table_name,
    'ORDER BY ' || (SELECT string_agg(quote_ident(k ->> 'source'), ', ') FROM jsonb_array_elements(i.layout -> 'identity') k WHERE ordered));
