-- Giving an index a definition, which creates the index or replaces it.

-- Whether a version is what a definition on a table asks for, under the names that it was given or those of today.
CREATE OR REPLACE FUNCTION pgrank.has_definition(i pgrank.indexes, source jsonb, definition jsonb) RETURNS boolean
LANGUAGE sql STABLE
RETURN coalesce(source ->> 'name' IN (i.source_table, i.layout -> 'table_names' ->> 0)
                AND definition - 'money_scale' IN (i.definition - 'money_scale', pgrank.current_definition(i) - 'money_scale'), false);

-- The layout of a new definition, with warnings of what its author may not expect.
CREATE OR REPLACE FUNCTION pgrank.plan_new(definition jsonb, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    layout CONSTANT jsonb := pgrank.plan_version(definition, source,
        coalesce(nullif(current_setting('pgrank.bucket_size', true), '')::integer, 64),
        coalesce(nullif(current_setting('pgrank.fanout', true), '')::integer, 480));  -- two versions of such a node fit in a page
BEGIN
    PERFORM pgrank.review_definition(definition, source, layout);
    RETURN layout || pgrank.record_names(layout, definition, source, '[]');
END
$$;

-- Has an index come to have a definition: by the version in service, by the replacement that is under way, or by a new one.
CREATE OR REPLACE FUNCTION pgrank.replace_index(index_name text, source jsonb, definition jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    replacement CONSTANT pgrank.indexes := pgrank.replacement_of((pgrank.in_service(index_name)).name);
    old pgrank.indexes;
BEGIN
    IF pgrank.has_definition(replacement, source, definition) THEN
        PERFORM pgrank.demote(replacement.name, NULL, false, NULL) WHERE replacement.state = 'failed';
        RETURN;
    END IF;
    PERFORM pgrank.discard_version(replacement) WHERE replacement.name IS NOT NULL;
    old := pgrank.in_service(index_name);
    IF NOT pgrank.has_definition(old, source, definition) THEN
        PERFORM pgrank.add_replacement(old, source ->> 'name', source, definition, pgrank.plan_new(definition, source));
        PERFORM pgrank.check_dependents(pgrank.replacement_of(old.name));
    ELSIF old.source_table <> source ->> 'name' THEN  -- or else a new table with the old name would take the index over
        UPDATE pgrank.indexes i SET source_table = source ->> 'name' WHERE i.name = old.name;
        PERFORM pgrank.record_definition(old.name);
    END IF;
END
$$;

-- Validates and records an index and makes its objects. Returns its name.
CREATE OR REPLACE FUNCTION pgrank.define_index(
    typed_name text, source jsonb, definition jsonb, if_not_exists boolean, or_replace boolean DEFAULT false) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET jit = off AS $$
<<defining>>
DECLARE
    index_name text := pgrank.parse_name(typed_name);
    existing pgrank.indexes;
BEGIN
    IF coalesce(octet_length(index_name) NOT BETWEEN 1 AND 63, true) OR index_name ^@ 'pg_' THEN
        PERFORM pgrank.refuse('invalid_name', format('"%s" cannot name an index', left(index_name, 80)),
            'An index is a schema: its name has 1 to 63 bytes and does not start with pg_.');
    ELSIF if_not_exists AND or_replace THEN
        PERFORM pgrank.refuse('invalid_parameter_value', '--or-replace cannot go with --if-not-exists',
            'Keep --or-replace to have this definition in any case, or --if-not-exists to refuse another one.');
    END IF;
    PERFORM pgrank.take_up(typed_name, missing_ok => true);
    PERFORM pgrank.lock_index(index_name);  -- so that if_not_exists holds for both of two sessions

    existing := pgrank.in_service(index_name);
    IF existing.name IS NOT NULL THEN
        IF or_replace THEN
            PERFORM pgrank.replace_index(index_name, source, definition);
        ELSIF (if_not_exists AND (pgrank.has_definition(existing, source, definition)
                                  OR pgrank.has_definition(pgrank.replacement_of(existing.name), source, definition))) IS NOT TRUE THEN
            PERFORM pgrank.refuse('duplicate_object',
                format('rank index "%s" already exists%s', index_name, CASE WHEN if_not_exists THEN ', with another definition' END),
                format('--or-replace replaces it, "replicator index show %1$I" prints it, and "replicator index drop %1$I" drops it.', index_name));
        END IF;
        RETURN index_name;
    ELSIF EXISTS (SELECT FROM pgrank.caches c WHERE c.name = index_name) THEN
        PERFORM pgrank.refuse('duplicate_object', format('a cache is named "%s"', index_name), 'Choose another name.');
    ELSIF EXISTS (SELECT FROM pg_namespace WHERE nspname = index_name) THEN
        PERFORM pgrank.refuse('duplicate_schema', format('schema "%s" already exists', index_name),
            'An index is a schema of its own: choose another name.');
    END IF;

    -- An old snapshot may still see a dropped index of this name as ready, and must not take it for this one.
    PERFORM pgrank.add_version(
        CASE WHEN EXISTS (SELECT FROM pgrank.retired r WHERE r.index_name = defining.index_name) THEN pgrank.new_id(index_name) ELSE index_name END,
        source ->> 'name', source, definition, pgrank.bare_layout(pgrank.plan_new(definition, source), '{}') || '{"version": {"number": 1, "format": 2}}');
    RETURN index_name;
END
$$;
