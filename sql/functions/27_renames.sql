-- Following renames. A definition keeps the names that it was given, and a layout records what they stood for:
--
--   names                [{kind, given, current, ...}], by kind:
--                          column                      with its `number`, and its `type` when the definition was last read
--                          type, function, collation   with what pgrank.look_up `found` under the current name, and
--                                                      under the given one as `rival`, if they differ
--                          label                       the same, with the current name of its `type`
--   names_epoch          the pgrank.oid_epoch of those OIDs
--   current_definition   the definition under the current names, if it differs
--   table_names          the current name of each source table

-- The definition that would make the same index today.
CREATE OR REPLACE FUNCTION pgrank.current_definition(i pgrank.indexes) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    definition CONSTANT jsonb := coalesce(i.layout -> 'current_definition', i.definition);
    key_names CONSTANT jsonb := jsonb_path_query_array(i.layout, '$.key[*].name');
    renamed_key jsonb;
BEGIN
    IF i.definition ? 'query' THEN
        RETURN pgrank.current_query(i);
    END IF;
    SELECT jsonb_agg(jsonb_build_object('name', g.value, 'sql', quote_ident(g.key)) ORDER BY g.key) INTO renamed_key
    FROM jsonb_each_text(definition -> 'given_names') g WHERE key_names ? g.value AND definition -> 'group_by' = '[]';
    RETURN definition - 'given_names' || CASE WHEN renamed_key IS NULL THEN '{}' ELSE jsonb_build_object('key', key_names, 'select', to_jsonb(ARRAY(
        SELECT item FROM jsonb_array_elements(renamed_key) item WHERE NOT definition -> 'select' @> jsonb_build_array(item))) || (definition -> 'select')) END;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.note_table_names(id text, current_names text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE pgrank.consumers c SET layout = c.layout || jsonb_build_object('table_names', current_names)
    WHERE c.name = id AND c.layout -> 'table_names' IS DISTINCT FROM to_jsonb(current_names);
    PERFORM pgrank.record_definition(id) WHERE FOUND;
END
$$;

-- False once something in this database that a version names has been renamed, replaced or redefined.
CREATE OR REPLACE FUNCTION pgrank.names_hold(id text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM pgrank.consumers c, jsonb_to_recordset(c.layout -> 'names') AS n (kind text, given text, current text, type text, found jsonb, rival jsonb)
        WHERE c.name = id AND n.kind <> 'column'
          AND (pgrank.look_up(n.kind, n.current, n.type) IS DISTINCT FROM n.found
               OR n.given <> n.current AND pgrank.look_up(n.kind, n.given, n.type) IS DISTINCT FROM n.rival));
END
$$;

-- A version's names, each with the current name of what it stands for now. That is the given name if it
-- still names something, and otherwise that of the same object as before, unless identity is to come first.
CREATE OR REPLACE FUNCTION pgrank.resolve_names(i pgrank.indexes, source jsonb, identity_first boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    resolved jsonb := '[]';
    types jsonb := '{}';  -- the new name of each, by its last one
    name jsonb;
    kind text;
    given text;
    same text;
BEGIN
    FOR name IN SELECT n FROM jsonb_array_elements(i.layout -> 'names') n ORDER BY n ->> 'kind' = 'label' LOOP
        kind := name ->> 'kind';
        IF kind = 'column' THEN
            given := CASE WHEN source -> 'columns' ? (name ->> 'given') THEN name ->> 'given' END;
            same := (SELECT key FROM jsonb_each(source -> 'columns') WHERE value -> 'number' = name -> 'number' AND (source ->> 'oid')::oid = i.table_oid);
        ELSE
            name := name || jsonb_build_object('type', coalesce(types ->> (name ->> 'type'), name ->> 'type'));
            given := CASE WHEN pgrank.look_up(kind, name ->> 'given', name ->> 'type') IS NOT NULL THEN name ->> 'given' END;
            same := CASE WHEN i.layout ->> 'names_epoch' = pgrank.oid_epoch() THEN pgrank.name_by_identity(kind, name -> 'found' -> 'ids') END;
        END IF;
        given := coalesce(CASE WHEN identity_first THEN same END, given, same, name ->> 'current');
        IF kind = 'type' THEN
            types := types || jsonb_build_object(name ->> 'current', given);
        END IF;
        resolved := resolved || (name || jsonb_build_object('current', given));
    END LOOP;
    RETURN resolved;
END
$$;

-- The names of a layout that was planned from a definition under resolved names.
CREATE OR REPLACE FUNCTION pgrank.record_names(layout jsonb, definition jsonb, source jsonb, resolved jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_object('names_epoch', pgrank.oid_epoch(), 'names', (
    WITH used (kind, name, type) AS (
        SELECT 'column', c #>> '{}', NULL FROM jsonb_path_query(layout, '$.columns[*].source') c
        UNION
        SELECT 'column', layout -> 'stamp' ->> 'name', NULL WHERE layout -> 'stamp' ? 'name'
        UNION
        SELECT * FROM pgrank.all_mentions(layout || jsonb_build_object('definition', definition))
        UNION
        -- The definition still has these given names, even if its literals have another type by now.
        SELECT kind, current, type FROM jsonb_to_recordset(resolved) AS r (kind text, given text, current text, type text)
        WHERE kind IN ('type', 'label') AND given <> current)
    SELECT coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object('kind', u.kind, 'given', coalesce(r.given, u.name), 'current', u.name) || CASE
               WHEN u.kind = 'column' THEN jsonb_build_object(
                   'number', source -> 'columns' -> u.name -> 'number', 'type', coalesce(r.type, source -> 'columns' -> u.name ->> 'base_type'))
               ELSE jsonb_build_object(
                   'type', u.type, 'found', pgrank.look_up(u.kind, u.name, u.type),
                   'rival', CASE WHEN r.given <> u.name THEN pgrank.look_up(u.kind, r.given, u.type) END) END)
               ORDER BY u.kind, u.name, u.type, r.given), '[]')
    FROM used u LEFT JOIN jsonb_to_recordset(resolved) AS r (kind text, given text, current text, type text)
      ON (r.kind, r.current) = (u.kind, u.name) AND (u.kind <> 'label' OR r.type = u.type)
    WHERE u.kind <> 'column' OR source -> 'columns' ? u.name));

-- Gives a layout of the first release its names, from a description of the table that it still fits.
CREATE OR REPLACE FUNCTION pgrank.note_names(id text, source jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE pgrank.indexes i SET layout = i.layout || pgrank.record_names(i.layout, i.definition, source, '[]')
    WHERE i.name = id AND NOT i.layout ? 'names';
    PERFORM pgrank.record_definition(id) WHERE FOUND;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.current_name(resolved jsonb, kind text, given text, type text DEFAULT NULL) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN coalesce((SELECT min(n ->> 'current') FROM jsonb_array_elements(resolved) n
                 WHERE (n ->> 'kind', n ->> 'given') = (kind, given) AND (kind <> 'label' OR n ->> 'type' = type)), given);

-- SQL in normal form under the current names. `retyped` gives the literals of some types another type, if they can have it.
CREATE OR REPLACE FUNCTION pgrank.translate_sql(sql text, resolved jsonb, retyped jsonb) RETURNS text
LANGUAGE sql STABLE STRICT AS $$
    WITH token AS (
        SELECT c.*, l.labels, CASE WHEN retyped ? c.type AND (
                   NOT EXISTS (SELECT FROM pg_catalog.pg_enum WHERE enumtypid = to_regtype(retyped ->> c.type))
                   OR coalesce(l.labels, pgrank.literal_values(c.token, c.is_array)) <@ pgrank.make_up(to_regtype(retyped ->> c.type)))
               THEN retyped ->> c.type END AS new_type
        FROM (SELECT n, token, kind, is_array, CASE kind WHEN 'literal' THEN type END AS type FROM pgrank.classify(sql)) c,
             pgrank.current_name(resolved, 'type', c.type) current_type,
             LATERAL (SELECT CASE WHEN resolved @> jsonb_build_array(jsonb_build_object('kind', 'label', 'type', current_type)) THEN ARRAY(
                          SELECT pgrank.current_name(resolved, 'label', label, current_type)
                          FROM unnest(pgrank.literal_values(c.token, c.is_array)) label) END) l (labels))
    SELECT string_agg(CASE
               WHEN kind = 'column' AND token ~ format('^%s$', pgrank.identifier_pattern())
                    AND pgrank.current_name(resolved, kind, pgrank.parse_name(token)) <> pgrank.parse_name(token)
               THEN quote_ident(pgrank.current_name(resolved, kind, pgrank.parse_name(token)))
               WHEN kind IN ('type', 'function', 'collation') THEN coalesce(cast_to, pgrank.current_name(resolved, kind, token))
               WHEN labels IS NOT NULL THEN '''' || replace(CASE WHEN is_array THEN labels::text ELSE labels[1] END, '''', '''''') || ''''
               ELSE token END, '' ORDER BY n)
    FROM (SELECT *, lag(new_type, 3) OVER (ORDER BY n) AS cast_to FROM token) t
$$;

-- A definition under the current names, whose ranked row keeps the given ones.
CREATE OR REPLACE FUNCTION pgrank.translate_definition(definition jsonb, resolved jsonb, retyped jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    given_names CONSTANT jsonb := (SELECT jsonb_object_agg(n ->> 'current', n -> 'given') FROM jsonb_array_elements(resolved) n
                                   WHERE n ->> 'kind' = 'column' AND n -> 'given' <> n -> 'current');
    field text;
BEGIN
    IF retyped = '{}' AND NOT resolved @? '$[*] ? (@.given != @.current)' THEN
        RETURN definition;
    END IF;
    IF given_names IS NOT NULL THEN
        -- The columns that only the lists name become items, in the order that they have in the ranked row.
        definition := definition || jsonb_build_object('given_names', given_names, 'select', (definition -> 'select') || to_jsonb(ARRAY(
            SELECT jsonb_build_object('name', t ->> 'name', 'sql', quote_ident(t ->> 'name'))
            FROM jsonb_array_elements((definition -> 'partition_by') || (definition -> 'order_by') || (definition -> 'tie_break')) WITH ORDINALITY l (t, n)
            WHERE NOT (definition -> 'select') || (definition -> 'group_by') @> jsonb_build_array(jsonb_build_object('name', t -> 'name'))
            GROUP BY t ->> 'name' ORDER BY min(n))));
        definition := definition || jsonb_build_object('capture', coalesce(
            'column:' || pgrank.translate_sql(substring(definition ->> 'capture' FROM '^column:(.*)'), resolved, '{}'), definition ->> 'capture'));
    END IF;
    FOR field IN SELECT key FROM jsonb_each(definition) WHERE value <> 'null' LOOP
        definition := jsonb_set(definition, ARRAY[field], CASE
            WHEN field IN ('where', 'query', 'having') THEN to_jsonb(pgrank.translate_sql(definition ->> field, resolved, retyped))
            WHEN field IN ('select', 'group_by') THEN to_jsonb(ARRAY(
                SELECT item || jsonb_build_object('sql', pgrank.translate_sql(item ->> 'sql', resolved, retyped)) FROM jsonb_array_elements(definition -> field) item))
            WHEN field IN ('order_by', 'tie_break') THEN to_jsonb(ARRAY(
                SELECT term || jsonb_build_object('collation', pgrank.current_name(resolved, 'collation', term ->> 'collation'))
                FROM jsonb_array_elements(definition -> field) term))
            ELSE definition -> field END);
    END LOOP;
    RETURN definition;
END
$$;

-- A description in which a column whose type this database lacks has the type that the version knew it by,
-- if the two are made up alike. A type is renamed on the source and on a separate target at different moments.
CREATE OR REPLACE FUNCTION pgrank.with_known_types(source jsonb, resolved jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_set(source, '{columns}', source -> 'columns' || (
    SELECT coalesce(jsonb_object_agg(n.current, described || jsonb_build_object(
               'type', known, 'base_type', known, 'parts', jsonb_build_object(known, described -> 'parts' -> (described ->> 'type')))), '{}')
    FROM jsonb_to_recordset(resolved) AS n (kind text, current text, type text),
         LATERAL (SELECT source -> 'columns' -> n.current AS described, pgrank.current_name(resolved, 'type', n.type) AS known) d
    WHERE n.kind = 'column' AND described -> 'type' = described -> 'base_type' AND to_regtype(described ->> 'type') IS NULL
      AND described -> 'parts' -> (described ->> 'type') = to_jsonb(pgrank.make_up(to_regtype(known)))));
