-- A definition is what the user asked for, parsed and freed of the settings of their session:
--
--   select, group_by                     [{name, sql}]
--   where                                sql, or null
--   partition_by, order_by, tie_break    [{name, collation, descending, nulls_first}]
--   key                                  [name], only if --key picks another than the table's own
--   capture                              see pgrank.parse_capture
--   bypass_rls                           boolean
--   money_scale                          only if a literal looks like money; see 22_literals.sql
--
-- sql is a column's quoted name, or an expression in normal form. collation and nulls_first are null
-- where the user left them out. An index on a query has another kind: see 29_query_definition.sql.

-- Checks an expression as the user typed it, and returns its normal form. With keys, it is a value
-- for each group.
CREATE OR REPLACE FUNCTION pgrank.parse_expression(source jsonb, flag text, typed text, keys text[] DEFAULT NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    normal text;
    planned jsonb;
    fix text;
BEGIN
    normal := CASE WHEN keys IS NULL AND typed ~ ('^' || pgrank.identifier_pattern() || '$') AND source -> 'columns' ? pgrank.parse_name(typed)::name
                   THEN quote_ident(pgrank.parse_name(typed)::name)
                   ELSE pgrank.normalize_expression(source, typed, keys) END;
    IF flag = '--select' AND pgrank.named_column(source, normal) IS NULL THEN
        RETURN normal;  -- there can be hundreds, so only pgrank.plan_output plans them
    END IF;
    planned := pgrank.plan_value(source, normal);
    IF flag = '--where' AND planned ->> 'base_type' <> 'boolean' THEN
        PERFORM pgrank.refuse('datatype_mismatch', format('it has type %s, and is no condition', planned ->> 'type'), 'Compare it with something.');
    ELSIF flag = '--group-by' THEN
        PERFORM pgrank.check_orderable(planned, NULL);
    END IF;
    RETURN normal;
EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR feature_not_supported OR invalid_schema_name OR statement_too_complex THEN
    GET STACKED DIAGNOSTICS fix = PG_EXCEPTION_HINT;
    PERFORM pgrank.refuse(SQLSTATE, format('cannot use %s in %s: %s', left(typed, 200), flag, SQLERRM), CASE
        WHEN SQLSTATE = '42703' THEN pgrank.column_names(source) || ' An expression cannot see the names that AS gives, and text goes in single quotes.'
        WHEN SQLSTATE = '42883' THEN 'The function or operator must exist in the target database for these types. A cast may be missing.'
        WHEN fix <> '' THEN fix
        WHEN SQLSTATE = '54001' THEN 'Nest it less deeply: write a long chain of OR as IN (...), or move a part into an immutable function.'
        WHEN SQLSTATE = '42P16' THEN 'A row of no declared type cannot be stored. Use its fields one by one, or cast it to a composite type.'
        WHEN SQLSTATE = '42601' AND flag <> '--where' THEN 'Write each item as a column, or as: expression AS name.'
        WHEN SQLSTATE = '42803' THEN 'Add the column to --group-by, or put it in one aggregate, such as max().'
        ELSE 'Write it as you would in a query of the table.' END);
END
$$;

-- An item of a list as its expression and, if AS gives it one, its name.
CREATE OR REPLACE FUNCTION pgrank.split_item(item text) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN coalesce(regexp_match(item, format('^(.*[^ ]) ?\mAS\M ?(%s)$', pgrank.identifier_pattern()), 'i'), ARRAY[item]);

-- Refuses an item that has no name.
CREATE OR REPLACE FUNCTION pgrank.check_item(flag text, item text, name text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF item ~ '^\d+$' THEN
        PERFORM pgrank.refuse('syntax_error', format('%s takes no position such as %s', flag, item), 'Name the column, or write: expression AS name.');
    ELSIF name IS NULL THEN
        PERFORM pgrank.refuse('syntax_error', format('%s in %s is an expression, and needs a name', item, flag),
            format('Write %s %s.', flag, pgrank.shell_quote(item || ' AS value')));
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.parse_items(source jsonb, flag text, list text, keys text[] DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    items jsonb := '[]';
    item text;
    part text[];
    sql text;
BEGIN
    FOREACH item IN ARRAY pgrank.list_items(list) LOOP
        part := pgrank.split_item(item);
        sql := pgrank.parse_expression(source, flag, part[1], keys);
        PERFORM pgrank.check_item(flag, item, coalesce(part[2], pgrank.named_column(source, sql)));
        items := items || jsonb_build_object('name', pgrank.parse_name(coalesce(part[2], sql))::name, 'sql', sql);
    END LOOP;
    RETURN items;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.shell_quote(argument text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN argument !~ '''' THEN '''' || argument || ''''
            ELSE '"' || regexp_replace(argument, '["$`\\]', '\\\&', 'g') || '"' END;

CREATE OR REPLACE FUNCTION pgrank.parse_terms(session jsonb, list text, flag text) RETURNS jsonb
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
                format('Name it with --select %s, and write %s ''value%s''.',
                       pgrank.shell_quote(regexp_replace(item, modifiers || '$', '', 'i') || ' AS value'), flag,
                       (regexp_match(item, '(' || modifiers || ')$', 'i'))[1]));
        ELSIF flag = '--partition-by' AND (part IS NULL OR num_nonnulls(VARIADIC part[2:]) > 0) THEN
            PERFORM pgrank.refuse('syntax_error', format('cannot read "%s" in %s', item, flag),
                'List column names with commas between them. A partition has no order.');
        ELSIF part IS NULL THEN
            PERFORM pgrank.refuse('syntax_error', format('cannot read "%s" in %s', item, flag),
                'Write each item as: name [COLLATE collation] [ASC | DESC] [NULLS FIRST | NULLS LAST], with commas between items.');
        END IF;

        known_collation := pgrank.find_collation(session, part[2]);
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
    IF flag = '--order-by' AND terms = '[]' THEN
        PERFORM pgrank.refuse('invalid_parameter_value', '--order-by is empty', 'Name what to rank by, as in --order-by ''score DESC''.');
    END IF;
    RETURN terms;
END
$$;

-- A condition without its comments; NULL if that leaves nothing.
CREATE OR REPLACE FUNCTION pgrank.read_condition(session jsonb, typed text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN nullif(btrim(array_to_string(pgrank.phrases(pgrank.conforming(session, typed)), '')), '');

-- The field money_scale for a definition that has the given SQL in it, if it needs that.
CREATE OR REPLACE FUNCTION pgrank.money_scale(session jsonb, sql jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN sql::text ~ '\$[\d,]+\.\d\d' THEN jsonb_build_object('money_scale', session -> 'money_scale') ELSE '{}' END;

-- Reads a definition as the source's session would.
CREATE OR REPLACE FUNCTION pgrank.read_definition(
    source jsonb, order_by text, partition_by text, tie_break text, select_list text, where_clause text, group_by text,
    capture text, bypass_rls boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET jit = off AS $$
DECLARE
    session CONSTANT jsonb := source -> 'session';
    condition text;
    groups jsonb;
    definition jsonb;
BEGIN
    IF octet_length(concat(order_by, partition_by, tie_break, select_list, where_clause, group_by)) > 65536 THEN
        PERFORM pgrank.refuse('program_limit_exceeded', 'the definition is longer than 64 KiB', 'Move its expressions into immutable functions.');
    ELSIF cardinality(pgrank.list_items(pgrank.conforming(session, select_list))) > 500 THEN
        PERFORM pgrank.refuse('too_many_columns', '--select has more than 500 items', 'Join to the table for the rest.');
    END IF;
    capture := pgrank.parse_capture(capture);
    PERFORM pgrank.check_table(source, capture, coalesce(bypass_rls, false));

    condition := pgrank.read_condition(session, where_clause);
    groups := pgrank.parse_items(source, '--group-by', pgrank.conforming(session, group_by));
    definition := jsonb_build_object(
        'group_by', groups,
        'select', pgrank.parse_items(source, '--select', pgrank.conforming(session, select_list), pgrank.keys(groups)),
        'where', CASE WHEN condition IS NOT NULL THEN pgrank.parse_expression(source, '--where', condition) END,
        'partition_by', pgrank.parse_terms(session, partition_by, '--partition-by'),
        'order_by', pgrank.parse_terms(session, order_by, '--order-by'),
        'tie_break', pgrank.parse_terms(session, tie_break, '--tie-break'),
        'capture', capture,
        'bypass_rls', coalesce(bypass_rls, false));
    RETURN definition || pgrank.money_scale(session, definition);
END
$$;

-- The same, with the caller's session if the source has none. A name that the source's search_path does
-- not find is looked up in the caller's.
CREATE OR REPLACE FUNCTION pgrank.parse_definition(
    source jsonb, order_by text, partition_by text, tie_break text, select_list text, where_clause text, group_by text,
    capture text, bypass_rls boolean) RETURNS jsonb
LANGUAGE sql
RETURN pgrank.read_definition(
    source || jsonb_build_object('session', coalesce(source -> 'session', pgrank.session()) || jsonb_build_object(
        'schemas', pgrank.join_schemas(source -> 'session' -> 'schemas', pgrank.session() -> 'schemas'))),
    order_by, partition_by, tie_break, select_list, where_clause, group_by, capture, bypass_rls);

-- The expressions of the --group-by items; NULL if there are none.
CREATE OR REPLACE FUNCTION pgrank.keys(group_by jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN (SELECT array_agg(g ->> 'sql' ORDER BY n) FROM jsonb_array_elements(group_by) WITH ORDINALITY l (g, n));
