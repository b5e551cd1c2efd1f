-- A layout is a definition resolved against a source table: all that an index's SQL is made from.
--
--   columns     [{column, role, sql, type, base_type, is_domain, collation, nullable}], by role:
--                 held        a source column, named `source`, as the stream brings it
--                 generated   a source column, named `source`, computed again by its `formula`
--                 computed    a `formula` over the source row, NULL where the row fails the filter
--                 result      a `formula` over a group's aggregates and one of its rows
--   where       the filter, or null
--   aggregates  [{sql, type, function, operand, scale, summed}], or null if not grouped; see 23_aggregates.sql
--   outputs     [{name, sql, column}]                                the ranked row after its ranks
--   identity, key, partition_by, order_by, tie_break
--               [{name, column, collation, descending, nulls_first}]  terms; see 11_terms.sql
--   polled      whether changes are found by polling
--   stamp       {name, type} of the source column that a poll goes by, or null
--   locale      the source database's default collation, where it is not the target's
--   search_path the schemas in which users' functions look names up; absent if the index calls none that does
--   settings    those under which they read their literals; absent likewise
--   bucket_size, fanout
--   version     see 00_versions.sql
--   names, names_epoch, current_definition, table_names   see 27_renames.sql
--
-- A column can also have `declared` and `labels`: see 27_base_types.sql.
--
-- The identity is how the stream names a row. It is the key, unless the index is grouped or the
-- table's replica identity is another index.

CREATE OR REPLACE FUNCTION pgrank.columns(layout jsonb, roles text[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN jsonb_path_query_array(layout, '$.columns[*] ? (@.role == $roles[*])', jsonb_build_object('roles', roles));

-- Items that name a column, each completed with the facts of that column.
CREATE OR REPLACE FUNCTION pgrank.with_columns(items jsonb, layout jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    columns CONSTANT jsonb := layout -> 'columns';  -- c1, c2 and so on
BEGIN
    RETURN to_jsonb(ARRAY(SELECT columns -> (substr(item ->> 'column', 2)::integer - 1) || item FROM jsonb_array_elements(items) item));
END
$$;

-- The entry columns: the key, the --select items, then the other columns that the lists name.
CREATE OR REPLACE FUNCTION pgrank.plan_outputs(definition jsonb, key jsonb, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    items jsonb := key || (definition -> 'select');
    grouped boolean := definition -> 'group_by' <> '[]';
    outputs jsonb := '[]';
    name text;
    item jsonb;
    same_name jsonb;
BEGIN
    FOR name IN SELECT t ->> 'name' FROM jsonb_array_elements((definition -> 'partition_by') || (definition -> 'order_by') || (definition -> 'tie_break')) t LOOP
        CONTINUE WHEN items @> jsonb_build_array(jsonb_build_object('name', name));
        IF grouped THEN
            PERFORM pgrank.refuse('undefined_column', format('"%s" is not an item of --group-by or --select', name),
                format('A grouped index has only those. Add, say, --select ''max(%1$I) AS %1$I''.', name));
        END IF;
        items := items || jsonb_build_object('name', name, 'sql', pgrank.plan_column(source, name) -> 'sql');
    END LOOP;

    FOR item IN SELECT jsonb_array_elements(items) LOOP
        same_name := (SELECT o FROM jsonb_array_elements(outputs) o WHERE o -> 'name' = item -> 'name');
        IF item ->> 'name' = ANY (pgrank.rank_columns()) THEN
            PERFORM pgrank.refuse('reserved_name', format('an entry column cannot be named "%s", which is a column of every ranked row', item ->> 'name'),
                format('Rename it with %s %s, and use that name in the other lists.',
                       CASE WHEN definition -> 'group_by' @> jsonb_build_array(item) THEN '--group-by' ELSE '--select' END,
                       pgrank.shell_quote(format('%s AS source_%s', item ->> 'sql', item ->> 'name'))));
        ELSIF same_name IS NULL THEN
            outputs := outputs || item;
        ELSIF same_name <> item THEN
            PERFORM pgrank.refuse('duplicate_column', format('two entry columns are named "%s"', item ->> 'name'),
                'Give one of them another name with AS.');
        END IF;
    END LOOP;
    RETURN outputs;
END
$$;

-- The column of a layout for an entry column's expression.
CREATE OR REPLACE FUNCTION pgrank.plan_output(source jsonb, sql text, keys text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    fix text;
BEGIN
    RETURN CASE WHEN sql <> ALL (keys) THEN pgrank.plan_result(source, sql, keys) ELSE pgrank.plan_value(source, sql) END;
EXCEPTION WHEN invalid_object_definition OR ambiguous_function OR collation_mismatch THEN
    GET STACKED DIAGNOSTICS fix = PG_EXCEPTION_HINT;
    PERFORM pgrank.refuse(SQLSTATE,
        format('cannot use %s in %s: %s', left(sql, 200), CASE WHEN sql = ANY (keys) THEN '--group-by' ELSE '--select' END, SQLERRM), fix);
END
$$;

CREATE OR REPLACE FUNCTION pgrank.rank_columns() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN '{rank, dense_rank, row_number}'::text[];

-- The planned columns by which a capture names a row, each with its `name`.
CREATE OR REPLACE FUNCTION pgrank.plan_identity(source jsonb, capture text) RETURNS jsonb
LANGUAGE sql
RETURN (SELECT jsonb_agg(pgrank.plan_column(source, name) || jsonb_build_object('name', name) ORDER BY n)
        FROM jsonb_array_elements_text(pgrank.table_identity(source, capture)) WITH ORDINALITY k (name, n));

-- Numbers the distinct ones of some planned columns, and of the source columns that they use.
CREATE OR REPLACE FUNCTION pgrank.plan_columns(wanted jsonb, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    columns jsonb := '[]';
    used jsonb;
    planned jsonb;
BEGIN
    WHILE wanted <> '[]' LOOP
        used := '[]';
        FOR planned IN SELECT jsonb_array_elements(wanted) LOOP
            CONTINUE WHEN pgrank.column_for(planned, columns) IS NOT NULL;
            columns := columns || (planned - '{uses, aggregates}'::text[] || jsonb_build_object('column', 'c' || jsonb_array_length(columns) + 1));
            used := used || coalesce(planned -> 'uses', '[]');
        END LOOP;
        wanted := to_jsonb(ARRAY(
            SELECT pgrank.plan_column(source, name) FROM jsonb_array_elements_text(used) WITH ORDINALITY u (name, n) GROUP BY name ORDER BY min(n)));
    END LOOP;
    RETURN columns;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.column_for(planned jsonb, columns jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN jsonb_path_query_first(columns, '$[*] ? (@.role == $planned.role && (@.sql == $planned.sql || @.source == $planned.source)).column',
                              jsonb_build_object('planned', planned));

-- Planned columns, each with the name of the numbered `column` that it is.
CREATE OR REPLACE FUNCTION pgrank.number_items(items jsonb, columns jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT jsonb_agg(item || jsonb_build_object('column', pgrank.column_for(item, columns)) ORDER BY n)
        FROM jsonb_array_elements(items) WITH ORDINALITY l (item, n));

-- Numbered columns and, if the table is partitioned and streamed, a last one that says which partition a row is from.
CREATE OR REPLACE FUNCTION pgrank.with_partition_column(columns jsonb, source jsonb, capture text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN columns || CASE WHEN capture = 'wal' AND source @> '{"kind": "p", "readable": true}' THEN jsonb_build_object(
    'column', 'c' || jsonb_array_length(columns) + 1, 'role', 'held', 'source', 'tableoid', 'sql', 'tableoid',
    'type', 'oid', 'base_type', 'oid', 'is_domain', false, 'collation', NULL, 'nullable', true) ELSE '[]' END;

-- Only a term gains by having no NULLs. Any other column may get them without a new layout.
CREATE OR REPLACE FUNCTION pgrank.loosen_columns(columns jsonb, terms jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT jsonb_agg(CASE WHEN used ? (c ->> 'column') THEN c ELSE c || '{"nullable": true}' END - 'schemas' ORDER BY n)
        FROM jsonb_path_query_array(terms, '$[*].column') used, jsonb_array_elements(columns) WITH ORDINALITY l (c, n));

-- The fields search_path and settings, if the schemas of pgrank.function_schemas call for them.
CREATE OR REPLACE FUNCTION pgrank.plan_user_settings(source jsonb, schemas jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN schemas = '[]' THEN '{}'
            ELSE jsonb_build_object('search_path', pgrank.user_schemas(source, schemas), 'settings', source -> 'session' -> 'settings') END;

-- Refuses the lists of terms in a layout, or a shape of tree, that the side tables cannot have.
CREATE OR REPLACE FUNCTION pgrank.check_terms(layout jsonb, bucket_size integer, fanout integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF bucket_size NOT BETWEEN 2 AND 1024 OR fanout NOT BETWEEN 4 AND 480 THEN
        PERFORM pgrank.refuse('invalid_parameter_value', 'pgrank.bucket_size or pgrank.fanout is out of range',
            'The first may be 2 to 1024, and the second 4 to 480.');
    ELSIF jsonb_array_length((layout -> 'key') || (layout -> 'partition_by') || (layout -> 'order_by') || (layout -> 'tie_break')) > 31
          OR layout -> 'aggregates' <> 'null' AND jsonb_array_length((layout -> 'key') || (layout -> 'identity')) > 31 THEN
        PERFORM pgrank.refuse('too_many_columns', 'the definition names too many columns',
            'The key, --partition-by, --order-by and --tie-break may have 31 between them, and so may --group-by and the primary key.');
    ELSIF EXISTS (SELECT FROM unnest('{partition_by, key}'::text[]) list, jsonb_array_elements(layout -> list) t
                  GROUP BY list, t -> 'column' HAVING count(*) > 1) THEN
        PERFORM pgrank.refuse('duplicate_column', '--partition-by or --group-by names a column twice', 'Name it once.');
    END IF;
END
$$;

-- Resolves terms that name items, which are completed with their columns.
CREATE OR REPLACE FUNCTION pgrank.plan_terms(terms jsonb, items jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    planned jsonb := '[]';
    term jsonb;
    item jsonb;
BEGIN
    FOR term IN SELECT jsonb_array_elements(terms) LOOP
        item := jsonb_path_query_first(items, '$[*] ? (@.name == $name)', term);
        PERFORM pgrank.check_orderable(item, term ->> 'collation');
        planned := planned || jsonb_build_object(
            'name', term -> 'name',
            'column', item -> 'column',
            'collation', coalesce(term ->> 'collation', item ->> 'collation'),
            'descending', coalesce(term -> 'descending', 'false'),
            'nulls_first', coalesce(term ->> 'nulls_first', term ->> 'descending', 'false')::boolean);
    END LOOP;
    RETURN planned;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.plan_layout(definition jsonb, source jsonb, bucket_size integer, fanout integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys text[] := pgrank.keys(definition -> 'group_by');
    capture text := definition ->> 'capture';
    key jsonb;
    identity jsonb;
    outputs jsonb;
    aggregates jsonb;
    filter jsonb;
    columns jsonb;
    schemas jsonb;
    layout jsonb;
BEGIN
    PERFORM pgrank.check_table(source, capture, (definition -> 'bypass_rls')::boolean);
    key := pgrank.plan_entry_key(definition, source);
    identity := pgrank.plan_identity(source, capture);
    SELECT jsonb_agg(pgrank.plan_output(source, o ->> 'sql', keys) || o ORDER BY n) INTO outputs
    FROM jsonb_array_elements(pgrank.plan_outputs(definition, key, source)) WITH ORDINALITY l (o, n);

    -- One aggregate that needs its whole group makes the others' bookkeeping pointless.
    SELECT jsonb_agg(DISTINCT CASE WHEN outputs @? '$[*].aggregates[*] ? (!exists(@.function))' THEN a - '{function, operand, scale, summed}'::text[] ELSE a END)
    INTO aggregates FROM jsonb_path_query(outputs, '$[*].aggregates[*]') a;

    IF definition ->> 'where' IS NOT NULL THEN
        filter := pgrank.plan_expression(source, definition ->> 'where');
    END IF;
    columns := pgrank.plan_columns(
        (SELECT jsonb_agg(c - 'name' ORDER BY n) FROM jsonb_array_elements(outputs || identity) WITH ORDINALITY l (c, n))
        || jsonb_path_query_array(coalesce(aggregates, '[]'), '$[*].* ? (exists(@.role))')
        || (SELECT coalesce(jsonb_agg(pgrank.plan_column(source, name)), '[]') FROM jsonb_array_elements_text(filter -> 'uses') name),
        source);
    schemas := jsonb_path_query_array(columns || coalesce(filter, '[]'), '$[*].schemas[*]');
    columns := pgrank.with_partition_column(columns, source, capture);
    outputs := pgrank.number_items(outputs, columns);
    identity := pgrank.number_items(identity, columns);

    layout := jsonb_build_object(
        'columns', columns,
        'where', definition -> 'where',
        'aggregates', (
            SELECT coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
                       'sql', a -> 'sql', 'type', a -> 'type', 'function', a -> 'function', 'summed', a -> 'summed',
                       'operand', pgrank.column_for(a -> 'operand', columns), 'scale', pgrank.column_for(a -> 'scale', columns)))), '[]')
            FROM jsonb_array_elements(aggregates) a HAVING keys IS NOT NULL),
        'outputs', (SELECT jsonb_agg(jsonb_build_object('name', o -> 'name', 'sql', o -> 'sql', 'column', o -> 'column') ORDER BY n)
                    FROM jsonb_array_elements(outputs) WITH ORDINALITY l (o, n)),
        'identity', pgrank.plan_terms(identity, identity),
        'key', pgrank.plan_terms(key, outputs),
        'partition_by', pgrank.plan_terms(definition -> 'partition_by', outputs),
        'order_by', pgrank.plan_terms(definition -> 'order_by', outputs),
        'tie_break', pgrank.plan_terms(definition -> 'tie_break', outputs),
        'polled', capture <> 'wal',
        'stamp', pgrank.plan_stamp(source, capture),
        'locale', pgrank.foreign_locale(source),
        'bucket_size', bucket_size,
        'fanout', fanout);
    PERFORM pgrank.check_terms(layout, bucket_size, fanout);
    RETURN layout || pgrank.plan_user_settings(source, schemas)
        || jsonb_build_object('columns', pgrank.loosen_columns(columns, jsonb_path_query_array(layout - '{columns, outputs}'::text[], '$.*[*]')));
END
$$;
