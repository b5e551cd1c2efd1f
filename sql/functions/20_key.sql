-- The key of an entry: the table's, the --group-by items, or what --key names.

-- The names in --key.
CREATE OR REPLACE FUNCTION pgrank.parse_key(list text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    names jsonb := '[]';
    item text;
BEGIN
    FOREACH item IN ARRAY pgrank.list_items(list) LOOP
        IF item !~ format('^%s$', pgrank.identifier_pattern()) THEN
            PERFORM pgrank.refuse('syntax_error', format('cannot read "%s" in --key', left(item, 200)), 'List column names with commas between them.');
        ELSIF names ? pgrank.parse_name(item)::name THEN
            PERFORM pgrank.refuse('duplicate_column', format('--key names %s twice', item), 'Name it once.');
        END IF;
        names := names || to_jsonb(pgrank.parse_name(item)::name);
    END LOOP;
    IF names = '[]' THEN
        PERFORM pgrank.refuse('invalid_parameter_value', 'a query needs --key', 'Name the outputs that identify an entry, as in --key id.');
    END IF;
    RETURN names;
END
$$;

-- The field `key` for a definition on one table or view, unless that has the same key without it.
CREATE OR REPLACE FUNCTION pgrank.read_key(source jsonb, definition jsonb, list text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    names CONSTANT jsonb := CASE WHEN list IS NOT NULL THEN pgrank.parse_key(list) END;
BEGIN
    IF names IS NULL OR names = jsonb_path_query_array(pgrank.plan_entry_key(definition, source), '$[*].name') THEN
        RETURN '{}';
    ELSIF definition -> 'group_by' <> '[]' THEN
        PERFORM pgrank.refuse('invalid_parameter_value', 'the items of --group-by are the key, and --key names others', 'Leave --key out.');
    END IF;
    RETURN jsonb_build_object('key', names);
END
$$;

-- The items that make up an entry's key. A source column with a reserved name goes by the one that --select gives it,
-- and one that has been renamed keeps its first.
CREATE OR REPLACE FUNCTION pgrank.plan_entry_key(definition jsonb, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    items jsonb := nullif(definition -> 'group_by', '[]');
BEGIN
    IF items IS NOT NULL THEN
        RETURN items;
    END IF;
    SELECT jsonb_agg(coalesce(
               (SELECT s FROM jsonb_array_elements(definition -> 'select') s
                WHERE s ->> 'sql' = name AND name = ANY (pgrank.rank_columns()) OR s ->> 'name' = name AND definition ? 'key' LIMIT 1),
               (SELECT jsonb_build_object('name', g.value, 'sql', quote_ident(g.key)) FROM jsonb_each_text(definition -> 'given_names') g
                WHERE name = CASE WHEN definition ? 'key' THEN g.value ELSE g.key END),
               jsonb_build_object('name', name, 'sql', quote_ident(name))) ORDER BY n)
    INTO items FROM jsonb_array_elements_text(coalesce(definition -> 'key', nullif(pgrank.table_key(source), 'null'))) WITH ORDINALITY k (name, n);
    IF definition ? 'key' AND source ->> 'kind' <> 'v' THEN
        PERFORM pgrank.check_unique(source, ARRAY(SELECT pgrank.parse_name(item ->> 'sql') FROM jsonb_array_elements(items) item));
    END IF;
    RETURN items;
END
$$;

-- Refuses columns that are not sure to tell a table's rows apart.
CREATE OR REPLACE FUNCTION pgrank.check_unique(source jsonb, names text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    nullable CONSTANT text := (SELECT min(name) FROM unnest(names) name WHERE (pgrank.readable_column(source, name) -> 'nullable')::boolean);
    list CONSTANT text := (SELECT string_agg(quote_ident(name), ', ') FROM unnest(names) name);
BEGIN
    IF NOT EXISTS (SELECT FROM jsonb_array_elements(source -> 'unique_keys') k WHERE k <@ to_jsonb(names)) THEN
        PERFORM pgrank.refuse('invalid_table_definition', format('%s has no unique constraint on (%s), which --key names', source ->> 'name', list),
            format('Run ALTER TABLE %s ADD UNIQUE (%s), or leave --key out.', source ->> 'name', list));
    ELSIF nullable IS NOT NULL THEN
        PERFORM pgrank.refuse('invalid_table_definition', format('column "%s" of --key can be NULL, so two rows could have one key', nullable),
            format('Run ALTER TABLE %s ALTER %I SET NOT NULL, or leave --key out.', source ->> 'name', nullable));
    END IF;
END
$$;
