-- Reading a definition again after a column has changed its type. The normal form spells out the casts that
-- PostgreSQL chose for the old type: `name = 'Ash'::text` would go on telling case apart in a citext column.
-- So a layout keeps what the user typed, in its field `request`:
--
--   fields    the request: see 33_create.sql
--   session   the one that it was read in
--   names     the relation that each name in it stood for: [{name, given}]

-- Keeps a request in the version that has its definition, unless that has one.
CREATE OR REPLACE FUNCTION pgrank.note_request(id text, definition jsonb, description jsonb, request jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE pgrank.indexes i SET layout = i.layout || jsonb_build_object('request', jsonb_build_object(
        'fields', request - '{if_not_exists, or_replace}'::text[], 'session', description -> 'session',
        'names', ARRAY(SELECT jsonb_build_object('name', named -> 'name', 'given', relation -> 'name')
                       FROM jsonb_array_elements(description -> 'names') named
                       JOIN jsonb_array_elements(description -> 'relations') relation ON relation -> 'oid' = named -> 'found')))
    WHERE i.name = id AND i.definition = note_request.definition AND NOT i.layout ? 'request';
    PERFORM pgrank.record_definition(id) WHERE FOUND;
END
$$;

-- The relations that a version's definition names, each with the name that it has there and its resolved columns.
CREATE OR REPLACE FUNCTION pgrank.given_relations(i pgrank.indexes, source jsonb, by_name jsonb) RETURNS TABLE (given text, relation jsonb, resolved jsonb)
LANGUAGE sql IMMUTABLE AS $$
    SELECT i.source_table, source, jsonb_path_query_array(by_name, '$[*] ? (@.kind == "column")') WHERE NOT i.definition ? 'query'
    UNION ALL
    SELECT * FROM pgrank.resolved_relations(source) WHERE i.definition ? 'query'
$$;

-- Whether a used column has another base type than it had when the definition was last read.
CREATE OR REPLACE FUNCTION pgrank.has_retyped_columns(i pgrank.indexes, source jsonb, by_name jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN EXISTS (
    SELECT FROM pgrank.given_relations(i, source, by_name) r, jsonb_to_recordset(r.resolved) AS c (current text, type text)
    WHERE c.type <> r.relation -> 'columns' -> c.current ->> 'base_type');

-- Columns without the types that they had at the last reading.
CREATE OR REPLACE FUNCTION pgrank.without_types(columns jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN to_jsonb(ARRAY(SELECT c - 'type' FROM jsonb_array_elements(columns) c));

-- A JSON array of names, with those replaced that an object has as its keys.
CREATE OR REPLACE FUNCTION pgrank.replace_names(list jsonb, replacements jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT jsonb_agg(coalesce(replacements ->> name, name) ORDER BY n) FROM jsonb_array_elements_text(nullif(list, 'null')) WITH ORDINALITY l (name, n));

-- A relation's description under the names that a request knew. With `used_only`, the columns that were
-- added since are left out, so that `*` stands for what it did.
CREATE OR REPLACE FUNCTION pgrank.as_given(given text, relation jsonb, resolved jsonb, used_only boolean) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT relation || jsonb_build_object(
        'name', given, 'leaves', '[]'::jsonb,
        'primary_key', pgrank.replace_names(relation -> 'primary_key', names),
        'identity_index', pgrank.replace_names(relation -> 'identity_index', names),
        'unique_keys', ARRAY(SELECT pgrank.replace_names(k, names) FROM jsonb_array_elements(relation -> 'unique_keys') k),
        'columns', (SELECT jsonb_object_agg(coalesce(names ->> c.key, c.key), c.value) FROM jsonb_each(relation -> 'columns') c
                    WHERE NOT used_only OR names ? c.key OR relation -> 'primary_key' ? c.key))
    FROM (SELECT jsonb_object_agg(c ->> 'current', c -> 'given') FROM jsonb_array_elements(resolved) c) used (names));

-- The definition that a version's request gives for the columns' types of today. Its author has seen the warnings.
CREATE OR REPLACE FUNCTION pgrank.reread(i pgrank.indexes, source jsonb, by_name jsonb) RETURNS jsonb
LANGUAGE plpgsql SET client_min_messages = error AS $$
DECLARE
    request CONSTANT jsonb := i.layout -> 'request';
    fields CONSTANT jsonb := request -> 'fields';
    relations CONSTANT jsonb := to_jsonb(ARRAY(
        SELECT pgrank.as_given(given, relation, resolved, used_only => fields ? 'query') FROM pgrank.given_relations(i, source, by_name)));
BEGIN
    IF NOT i.definition ? 'query' THEN
        RETURN i.definition - 'money_scale' || pgrank.read_definition(
            relations -> 0 || jsonb_build_object('session', request -> 'session'), fields ->> 'order_by', fields ->> 'partition_by', fields ->> 'tie_break',
            fields ->> 'select', fields ->> 'where', fields ->> 'group_by', fields ->> 'capture', fields @> '{"bypass_rls": true}');
    END IF;
    RETURN pgrank.read_query(pgrank.public_name(i.name), jsonb_build_object('session', request -> 'session', 'relations', relations, 'names', ARRAY(
        SELECT jsonb_build_object('name', named -> 'name', 'found', relation -> 'oid')
        FROM jsonb_array_elements(request -> 'names') named JOIN jsonb_array_elements(relations) relation ON relation -> 'name' = named -> 'given')), fields);
END
$$;

-- A layout for a version's request read again, with the `definition` that this gave. NULL if no type has changed since
-- the last reading, or if the request can no longer be read, as after the rename of a function or a label that it names.
CREATE OR REPLACE FUNCTION pgrank.plan_reread(i pgrank.indexes, source jsonb, by_name jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    -- A label's old name can still be read, as plain text, but no longer means what its author did.
    IF NOT (i.layout ? 'request' AND pgrank.has_retyped_columns(i, source, by_name)) OR by_name @? '$[*] ? (@.kind == "label" && @.given != @.current)' THEN
        RETURN NULL;
    END IF;
    i.definition := pgrank.reread(i, source, by_name);
    -- The new definition has today's types, labels and functions, under today's names. Only its columns keep the given names.
    by_name := pgrank.without_types(jsonb_path_query_array(by_name, '$[*] ? (@.kind == "column")'));
    source := source || jsonb_build_object('names', ARRAY(
        SELECT n || jsonb_build_object('columns', pgrank.without_types(n -> 'columns')) FROM jsonb_array_elements(source -> 'names') n));
    RETURN pgrank.plan_under(i, source, by_name, '{}') || jsonb_build_object('definition', i.definition);
EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR invalid_schema_name OR feature_not_supported THEN
    RETURN NULL;
END
$$;
