-- Printing a definition as the command that makes it.

-- An argument as a POSIX shell takes it. Within double quotes, an interactive one would expand "!".
CREATE OR REPLACE FUNCTION pgrank.shell_word(argument text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN argument COLLATE "C" ~ '^[A-Za-z0-9_./:]+$' THEN argument
            WHEN argument ~ '!' THEN '''' || replace(argument, '''', '''\''''') || ''''
            ELSE pgrank.shell_quote(argument) END;

-- The same as pgrank.print_expression, but a whole amount of money stays a literal, which any locale reads alike.
CREATE OR REPLACE FUNCTION pgrank.print_argument(sql text, money_scale integer) RETURNS text
LANGUAGE sql STABLE
RETURN regexp_replace(pgrank.print_expression(sql, money_scale), '''(-?\d+)(\.0+)?''::numeric::money', '''\1''::money', 'g');

-- The fields select, where, group_by and having that a query was put together from.
CREATE OR REPLACE FUNCTION pgrank.decompose_query(definition jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    alias CONSTANT text := substring(pgrank.clauses(definition ->> 'query') ->> 'FROM' FROM pgrank.identifier_pattern() || '$');
    -- The flags know the table by its current name, which need not be the alias. Only a subquery needs either.
    clauses CONSTANT jsonb := pgrank.clauses(pgrank.replace_tokens(definition ->> 'query', (
        SELECT jsonb_object_agg(n, CASE WHEN owner = 1 THEN '' ELSE substring(definition ->> 'table' FROM pgrank.identifier_pattern() || '$') || '.' END
                                   || substr(token, length(alias) + 2))
        FROM pgrank.query_tokens(definition ->> 'query') WHERE token ^@ (alias || '.') AND NOT is_table)));
    size CONSTANT integer := jsonb_array_length(definition -> 'key');
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'group_by', jsonb_agg(item ORDER BY n) FILTER (WHERE n <= size AND clauses ? 'GROUP'),
            'select', jsonb_agg(item ORDER BY n) FILTER (WHERE n > size OR sql <> name AND NOT clauses ? 'GROUP'),
            'key', CASE WHEN NOT clauses ? 'GROUP' THEN definition -> 'key' END,
            'where', clauses -> 'WHERE',
            'having', clauses -> 'HAVING')
        FROM pgrank.select_items(clauses ->> 'SELECT'), jsonb_build_object('name', pgrank.parse_name(name), 'sql', sql) item);
END
$$;

-- The command that makes an index with an equal definition. `source_table` is not used for a query.
CREATE OR REPLACE FUNCTION pgrank.create_command(index_name text, source_table text, definition jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET standard_conforming_strings = on AS $$
DECLARE
    money_scale CONSTANT integer := coalesce((definition -> 'money_scale')::integer, 2);
    typed CONSTANT jsonb := jsonb_strip_nulls(
        CASE WHEN definition ? 'table' THEN definition - 'query' || pgrank.decompose_query(definition)
             WHEN definition ? 'query' THEN definition
             ELSE definition || jsonb_build_object('table', source_table) END);
    seconds CONSTANT numeric := trim_scale(extract(epoch FROM (typed ->> 'refresh_every')::interval));
BEGIN
    RETURN concat_ws(' ', 'replicator index create', pgrank.shell_word(quote_ident(index_name)), (
        SELECT string_agg(flag || ' ' || pgrank.shell_word(argument), ' ')
        FROM (VALUES
            ('--table', typed ->> 'table'),
            ('--key', (SELECT string_agg(quote_ident(name), ', ') FROM jsonb_array_elements_text(typed -> 'key') name)),
            ('--select', pgrank.print_argument(pgrank.print_select(typed -> 'select'), money_scale)),
            ('--where', pgrank.print_argument(typed ->> 'where', money_scale)),
            ('--group-by', pgrank.print_argument(pgrank.print_select(typed -> 'group_by'), money_scale)),
            ('--having', pgrank.print_argument(typed ->> 'having', money_scale)),
            ('--partition-by', pgrank.print_terms(typed -> 'partition_by')),
            ('--order-by', pgrank.print_terms(typed -> 'order_by')),
            ('--tie-break', pgrank.print_terms(typed -> 'tie_break')),
            ('--capture', nullif(typed ->> 'capture', 'wal')),
            ('--time-zone', typed ->> 'time_zone'),
            ('--refresh-every', nullif(seconds, 10) || 's'),
            ('--query', pgrank.print_argument(typed ->> 'query', money_scale))) l (flag, argument)),
        CASE WHEN typed @> '{"bypass_rls": true}' THEN '--bypass-rls' END);
END
$$;

-- The latest known name of one of a layout's `relations`.
CREATE OR REPLACE FUNCTION pgrank.last_name(layout jsonb, relation jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN coalesce((SELECT layout -> 'table_names' ->> (n::integer - 1) FROM jsonb_array_elements(layout -> 'inputs') WITH ORDINALITY l (input, n)
                 WHERE input -> 'oid' = relation -> 'oid'), relation ->> 'last');

-- The definition of an index on a query, under the names that its tables and columns have now.
CREATE OR REPLACE FUNCTION pgrank.current_query(i pgrank.indexes) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    definition CONSTANT jsonb := coalesce(i.layout -> 'current_definition', i.definition);
    names CONSTANT jsonb := (SELECT jsonb_object_agg(r ->> 'name', pgrank.last_name(i.layout, r)) FROM jsonb_array_elements(i.layout -> 'relations') r);
BEGIN
    RETURN definition || jsonb_strip_nulls(jsonb_build_object(
        'table', names -> (definition ->> 'table'),
        'query', pgrank.rename_tables(coalesce(i.layout ->> 'current_query', definition ->> 'query'), names)));
END
$$;
