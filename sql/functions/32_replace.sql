-- Adding a version, and a replacement beside the version in service.

-- What users see of a layout.
CREATE OR REPLACE FUNCTION pgrank.signature(layout jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN jsonb_build_array(layout -> 'locale', jsonb_path_query_array(layout, '$.key[*].name'), (
    SELECT jsonb_agg(jsonb_build_array(o -> 'name', o -> 'type', o -> 'collation') ORDER BY n)
    FROM jsonb_array_elements(pgrank.with_columns(layout -> 'outputs', layout)) WITH ORDINALITY l (o, n)));

-- Records a version as pending, and makes its objects.
CREATE OR REPLACE FUNCTION pgrank.add_version(id text, source_table text, source jsonb, definition jsonb, layout jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pgrank.indexes (name, source_table, table_oid, capture, definition, layout)
    VALUES (id, source_table, pgrank.first_table(layout, source), coalesce(layout -> 'current_definition', definition) ->> 'capture', definition, layout);
    INSERT INTO pgrank.positions (name) VALUES (id);
    PERFORM pgrank.generate(id, with_tables => true);
END
$$;

-- Adds a replacement with a planned layout. The caller holds pgrank.lock_index, and has discarded any other.
CREATE OR REPLACE FUNCTION pgrank.add_replacement(old pgrank.indexes, source_table text, source jsonb, definition jsonb, planned jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    index_name CONSTANT text := pgrank.public_name(old.name);
    id CONSTANT text := pgrank.new_id(index_name);
    number CONSTANT integer := 1 + greatest(pgrank.version_number(old.layout), (SELECT max(pgrank.owning_version(o.name)) FROM pgrank.objects(index_name) o));
    layout jsonb := pgrank.bare_layout(planned, pgrank.declared_outputs(planned, old.layout));
BEGIN
    IF pgrank.storage_format(old.layout) = 1 AND planned -> 'fanout' = '160' THEN  -- that format's default, for slots three times as large
        planned := planned || '{"fanout": 480}';
        layout := layout || '{"fanout": 480}';
    END IF;
    -- The ranked row keeps declared types only where a reader or a user's view would notice their loss.
    IF pgrank.signature(layout) <> pgrank.signature(old.layout) AND NOT pgrank.has_dependents(index_name) THEN
        layout := pgrank.bare_layout(planned, '{}');
    END IF;
    PERFORM pgrank.add_version(id, source_table, source, definition, layout || jsonb_build_object('version', jsonb_strip_nulls(jsonb_build_object(
        'number', number, 'format', 2, 'replaces', old.name,
        'collation', CASE WHEN layout -> 'locale' = old.layout -> 'locale' THEN old.layout #>> '{version, collation}' ELSE '_default_' || number END))));

    UPDATE pgrank.indexes i SET layout = jsonb_set(i.layout, '{version}', i.layout -> 'version' || CASE
        WHEN EXISTS (SELECT FROM pgrank.changed_objects(i)) THEN jsonb_build_object('interface', number)
        ELSE jsonb_build_object('interface', coalesce(old.layout #> '{version, interface}', '1'), 'link_shape', pgrank.shape_of(old)) END)
    WHERE i.name = id;
END
$$;

-- Drops a replacement, unless it has gone into service meanwhile.
CREATE OR REPLACE FUNCTION pgrank.discard_version(version pgrank.indexes) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM pgrank.positions p WHERE p.name = version.name FOR UPDATE;  -- waits for its job's transaction, or for the switch
    DELETE FROM pgrank.indexes i WHERE i.name = version.name AND i.layout -> 'version' ? 'replaces';
    PERFORM pgrank.drop_objects(pgrank.public_name(version.name), pgrank.version_number(version.layout)) WHERE FOUND;
END
$$;
