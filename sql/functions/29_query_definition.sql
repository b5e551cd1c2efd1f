-- The definition of an index on a query. It has partition_by, order_by, tie_break, capture, bypass_rls and
-- money_scale as 20_definition.sql describes them, and:
--
--   query           one SELECT in normal form, which names its views
--   key             the names of the outputs that identify an entry
--   table           the table or view, if the query was put together from --table and the flags that go with it
--   time_zone       absent for UTC
--   refresh_every   an interval
--
-- It is read from a request: see 33_create.sql.

-- The zone's name as PostgreSQL spells it; NULL for UTC.
CREATE OR REPLACE FUNCTION pgrank.parse_time_zone(typed text) RETURNS text
LANGUAGE plpgsql STRICT SET timezone = 'UTC' AS $$
BEGIN
    RETURN nullif(regexp_replace(set_config('timezone', btrim(typed), true), '^Etc/UTC$', 'UTC'), 'UTC');
EXCEPTION WHEN invalid_parameter_value THEN
    PERFORM pgrank.refuse('invalid_parameter_value', format('--time-zone %s is not a zone that the target knows', left(typed, 200)),
        'Write its full name, as in Europe/Paris. The view pg_timezone_names lists them.');
END
$$;

-- Takes a number of seconds, or NULL for the default.
CREATE OR REPLACE FUNCTION pgrank.parse_refresh_every(seconds double precision) RETURNS text
LANGUAGE sql SET intervalstyle = postgres AS $$
    SELECT pgrank.refuse('invalid_parameter_value', '--refresh-every is out of range', 'Give a time above zero and within a year, as in 30s or 5m.')
    WHERE seconds NOT BETWEEN 1e-6 AND 366 * 86400;
    SELECT make_interval(secs => coalesce(seconds, 10))::text;
$$;

-- The items of --select or --group-by as {name, sql}, with the expressions as the user typed them.
CREATE OR REPLACE FUNCTION pgrank.typed_items(source jsonb, flag text, list text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    items jsonb := '[]';
    item text;
    part text[];
    named text;
BEGIN
    FOREACH item IN ARRAY pgrank.list_items(pgrank.conforming(source -> 'session', list)) LOOP
        part := pgrank.split_item(item);
        named := substring(part[1] FROM format('^(?:%1$s\.)?(%1$s)$', pgrank.identifier_pattern()));
        named := CASE WHEN source -> 'columns' ? pgrank.parse_name(named)::name THEN quote_ident(pgrank.parse_name(named)::name) END;
        PERFORM pgrank.check_item(flag, item, coalesce(part[2], named));
        items := items || jsonb_build_object('name', pgrank.parse_name(coalesce(part[2], named))::name, 'sql', coalesce(named, '(' || part[1] || ')'));
    END LOOP;
    RETURN items;
END
$$;

-- The query that a request with a table stands for, and the names of its key.
CREATE OR REPLACE FUNCTION pgrank.compose_query(source jsonb, request jsonb, terms jsonb, OUT query text, OUT key jsonb)
LANGUAGE plpgsql AS $$
DECLARE
    definition jsonb := terms || jsonb_build_object(
        'select', pgrank.typed_items(source, '--select', request ->> 'select'),
        'group_by', pgrank.typed_items(source, '--group-by', request ->> 'group_by'));
    items jsonb;
BEGIN
    IF source ->> 'kind' = 'v' THEN  -- whose tables' rights are what counts
        source := jsonb_set(source, '{columns}', (SELECT jsonb_object_agg(c.key, c.value || '{"readable": true}') FROM jsonb_each(source -> 'columns') c));
        IF definition -> 'group_by' = '[]' AND NOT request ? 'key' THEN
            PERFORM pgrank.refuse('invalid_parameter_value', format('%s is a view, which has no key of its own', source ->> 'name'),
                'Name the columns that identify an entry with --key. If the view stands in for a table that was renamed, name that table.');
        END IF;
    ELSE
        PERFORM pgrank.check_table(source, pgrank.parse_capture(request ->> 'capture'), request @> '{"bypass_rls": true}');
    END IF;
    items := pgrank.plan_entry_key(definition || pgrank.read_key(source, definition, request ->> 'key'), source);
    key := jsonb_path_query_array(items, '$[*].name');
    query := format('SELECT %s FROM %s', pgrank.print_select(pgrank.plan_outputs(definition, items, source)), source ->> 'name') || concat(
        ' WHERE (' || pgrank.read_condition(source -> 'session', request ->> 'where') || ')',
        (SELECT ' GROUP BY ' || string_agg(n::text, ', ') FROM generate_series(1, jsonb_array_length(definition -> 'group_by')) n),
        ' HAVING (' || pgrank.read_condition(source -> 'session', request ->> 'having') || ')');
END
$$;

-- Examines a query as the user typed it. Its normal form means the same in any session.
CREATE OR REPLACE FUNCTION pgrank.normalize_query(description jsonb, typed text, time_zone text, what text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    source CONSTANT jsonb := pgrank.one_relation(description, coalesce(description -> 'relations' -> 0, '{}'));
    settings CONSTANT jsonb := pgrank.reading_settings(source -> 'session') || jsonb_build_object('timezone', coalesce(time_zone, 'UTC'));
    relations CONSTANT jsonb := pgrank.relations_of(typed, description, description -> 'names');
    moving record;
    examined jsonb;
    fix text;
BEGIN
    examined := pgrank.examine_query(settings, source, typed, relations);
    PERFORM pgrank.check_functions(source, examined);
    PERFORM pgrank.check_literals(source -> 'session', typed, examined);
    FOR moving IN SELECT * FROM pgrank.moving_literals(typed) LOOP
        BEGIN
            PERFORM pgrank.examine_query(settings, source, moving.without, relations);
        EXCEPTION
            WHEN invalid_datetime_format THEN
                PERFORM pgrank.refuse_frozen(moving.literal);
            WHEN data_exception OR grouping_error OR invalid_column_reference THEN
                NULL;
        END;
    END LOOP;
    IF pgrank.user_operators(examined) > 0 THEN
        PERFORM pgrank.check_operators(
            pgrank.examine_query(NULL, source, examined ->> 'sql', pgrank.relations_of(examined ->> 'sql', description, '[]')), pgrank.user_operators(examined));
    END IF;
    RETURN examined;
EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR feature_not_supported OR invalid_schema_name OR statement_too_complex THEN
    GET STACKED DIAGNOSTICS fix = PG_EXCEPTION_HINT;
    PERFORM pgrank.refuse_query(what, SQLSTATE, SQLERRM, fix);
END
$$;

-- Whether the answer of an examined query would be another in another zone, by more than daylight saving time.
CREATE OR REPLACE FUNCTION pgrank.depends_on_zone(examined jsonb, typed text) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM pgrank.functions_in(examined ->> 'tree') p
               WHERE p.provolatile = 's' AND p.pronargs > 0 AND p.proname !~ '^timestamptz_(pl|mi)_interval$|^in_range$'
                 AND 'timestamptz'::regtype = ANY (p.proargtypes::oid[] || p.prorettype))
    OR examined ->> 'tree' ~ '\{SQLVALUEFUNCTION :op [0125678] '  -- all but CURRENT_TIMESTAMP
    OR 'timestamptz'::regtype = ANY (pgrank.oids_in(examined ->> 'tree', 'consttype')) AND pgrank.strings(typed, '^''\d{4}-\d\d-\d\d[ T\d:.]*''$') <> '{}';

CREATE OR REPLACE FUNCTION pgrank.read_query(index_name text, description jsonb, request jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET jit = off AS $$
DECLARE
    session CONSTANT jsonb := description -> 'session';
    source CONSTANT jsonb := pgrank.requested_table(description, request);
    time_zone CONSTANT text := pgrank.parse_time_zone(request ->> 'time_zone');
    terms CONSTANT jsonb := jsonb_build_object(
        'partition_by', pgrank.parse_terms(session, request ->> 'partition_by', '--partition-by'),
        'order_by', pgrank.parse_terms(session, request ->> 'order_by', '--order-by'),
        'tie_break', pgrank.parse_terms(session, request ->> 'tie_break', '--tie-break'));
    typed text;
    key jsonb;
    examined jsonb;
    definition jsonb;
BEGIN
    IF source IS NULL THEN
        typed := pgrank.single_select(pgrank.conforming(session, request ->> 'query'));
        key := pgrank.parse_key(request ->> 'key');
    ELSE
        SELECT * INTO typed, key FROM pgrank.compose_query(source, request, terms);
    END IF;
    examined := pgrank.normalize_query(description, typed, time_zone,
        coalesce('the definition''s query of ' || (source ->> 'name'), 'the query'));
    IF examined -> 'uses' = '{}' THEN
        PERFORM pgrank.refuse_no_table();
    ELSIF jsonb_array_length(examined -> 'outputs') > 500 THEN
        PERFORM pgrank.refuse('too_many_columns', 'the query has more than 500 outputs', 'Join to the tables for the rest.');
    END IF;

    definition := terms || pgrank.money_scale(session, examined -> 'sql') || jsonb_strip_nulls(jsonb_build_object(
        'query', examined -> 'sql',
        'key', key,
        'table', source -> 'name',
        'capture', pgrank.parse_capture(request ->> 'capture'),
        'bypass_rls', request @> '{"bypass_rls": true}',
        'time_zone', time_zone,
        'refresh_every', pgrank.parse_refresh_every((request -> 'refresh_every')::double precision)));
    PERFORM pgrank.check_rank_outputs(index_name, definition, ARRAY(SELECT quote_ident(o ->> 'name') FROM jsonb_array_elements(examined -> 'outputs') o));
    IF NOT request ? 'time_zone' AND (pgrank.depends_on_zone(examined, typed) OR pgrank.views_depend_on_zone(description)) THEN
        RAISE WARNING 'the definition depends on the time zone, and is read in UTC'
            USING HINT = 'Name the zone with --time-zone, as in --time-zone Europe/Paris, or --time-zone UTC to say that this is meant.';
    END IF;
    RETURN definition;
END
$$;

-- The same for the views in a description. One that cannot be read is refused later.
CREATE OR REPLACE FUNCTION pgrank.views_depend_on_zone(description jsonb) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM jsonb_array_elements(description -> 'relations') view, rtrim(view #>> '{view, query}', ';') query
        WHERE CASE WHEN query IS NOT NULL THEN pgrank.depends_on_zone(
            pgrank.examine_query(NULL, pgrank.one_relation(description, view), query, pgrank.relations_of(query, description, '[]')), '') END);
EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR feature_not_supported OR invalid_schema_name OR statement_too_complex THEN
    RETURN false;
END
$$;
