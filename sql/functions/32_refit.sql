-- Fitting a version to a table that may have been altered.

-- All that a version is made from, with the types as they are declared.
CREATE OR REPLACE FUNCTION pgrank.plan_version(definition jsonb, source jsonb, bucket_size integer, fanout integer) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    IF definition ? 'query' THEN
        RETURN pgrank.plan_query(definition, source, bucket_size, fanout);
    END IF;
    RETURN pgrank.plan_layout(definition, source, bucket_size, fanout) || jsonb_build_object('table_names', jsonb_build_array(source -> 'name'));
END
$$;

CREATE OR REPLACE FUNCTION pgrank.first_table(layout jsonb, source jsonb) RETURNS oid
LANGUAGE sql IMMUTABLE
RETURN coalesce(layout #>> '{inputs, 0, oid}', source ->> 'oid')::oid;

-- The part of a layout that its tables are made from. The rest can change in place.
CREATE OR REPLACE FUNCTION pgrank.structure(layout jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN layout - '{search_path, settings, version, names, names_epoch, current_definition, table_names, routes, relations, current_query, views, request, definition}'::text[]
       || jsonb_build_object('inputs', ARRAY(SELECT i - '{table, oid}'::text[] FROM jsonb_array_elements(layout -> 'inputs') i));

-- Plans a version's definition again, under the names that things have now. `retyped` is as for pgrank.translate_sql.
CREATE OR REPLACE FUNCTION pgrank.plan_under(i pgrank.indexes, source jsonb, resolved jsonb, retyped jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    definition CONSTANT jsonb := pgrank.translate_definition(i.definition, resolved, retyped);
    planned jsonb;
BEGIN
    source := CASE WHEN definition ? 'query' THEN pgrank.with_known_query_types(source, resolved) ELSE pgrank.with_known_types(source, resolved) END;
    PERFORM pgrank.check_amounts(i, source) WHERE definition = i.definition;
    planned := pgrank.plan_version(definition, source, (i.layout -> 'bucket_size')::integer, (i.layout -> 'fanout')::integer);
    RETURN planned || pgrank.record_names(planned, definition, source, resolved)
           || CASE WHEN i.layout ? 'request' THEN jsonb_build_object('request', i.layout -> 'request') ELSE '{}' END
           || CASE WHEN definition <> i.definition THEN jsonb_build_object('current_definition', definition) ELSE '{}' END;
END
$$;

-- The types that the columns of a version had and have no more, each with the one that took its place.
CREATE OR REPLACE FUNCTION pgrank.retyped(source jsonb, resolved jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT coalesce(jsonb_object_agg(n.type, new), '{}')
        FROM jsonb_to_recordset(resolved) AS n (kind text, current text, type text), jsonb_extract_path_text(source, 'columns', n.current, 'base_type') new
        WHERE n.kind = 'column' AND n.type <> new);

-- Refuses a version that has lost a column, with the command that brings the index back.
CREATE OR REPLACE FUNCTION pgrank.check_columns(i pgrank.indexes, source jsonb, resolved jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    definition jsonb := pgrank.translate_definition(i.definition, resolved, '{}');
    gone CONSTANT text[] := ARRAY(SELECT n ->> 'current' FROM jsonb_array_elements(resolved) n
                                  WHERE n ->> 'kind' = 'column' AND NOT source -> 'columns' ? (n ->> 'current'));
    lost text[];  -- the outputs that need them
    terms CONSTANT jsonb := (definition -> 'partition_by') || (definition -> 'order_by');
BEGIN
    IF gone = '{}' THEN
        RETURN;
    END IF;
    lost := gone || ARRAY(SELECT s ->> 'name' FROM jsonb_array_elements(definition -> 'select') s, pgrank.classify(s ->> 'sql') c
                          WHERE c.kind = 'column' AND pgrank.parse_name(c.token) = ANY (gone));
    SELECT definition || jsonb_object_agg(list, to_jsonb(ARRAY(
               SELECT item FROM jsonb_array_elements(definition -> list) item
               WHERE item ->> 'name' <> ALL (lost) OR terms @> jsonb_build_array(jsonb_build_object('name', item -> 'name')))))
    INTO definition FROM unnest('{select, tie_break}'::text[]) list;
    PERFORM pgrank.refuse('undefined_column', format('column "%s" does not exist in %s', gone[1], source ->> 'name'),
        format('Add it again, or run this%s: %s --or-replace',
               CASE WHEN pgrank.can_plan(definition, source) THEN ', which does without it' ELSE ' with another column in its place' END,
               pgrank.create_command(pgrank.public_name(i.name), source ->> 'name', definition)));
END
$$;

-- Raises PR001 if a used column's type is not the same here as on the source. A migration changes it in one
-- database after the other, so the daemon waits for that, and the index goes on answering.
CREATE OR REPLACE FUNCTION pgrank.check_target_types(source jsonb, resolved jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    fix text;
BEGIN
    PERFORM pgrank.storable_column(pgrank.with_known_types(source, resolved), n ->> 'current')
    FROM jsonb_array_elements(resolved) n WHERE n ->> 'kind' = 'column' AND source -> 'columns' ? (n ->> 'current');
EXCEPTION WHEN undefined_object OR datatype_mismatch THEN
    GET STACKED DIAGNOSTICS fix = PG_EXCEPTION_HINT;
    PERFORM pgrank.refuse('PR001', SQLERRM, fix);
END
$$;

CREATE OR REPLACE FUNCTION pgrank.can_plan(definition jsonb, source jsonb) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN pgrank.plan_version(definition, source, 64, 160) IS NOT NULL;
EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
    RETURN false;
END
$$;

-- A version's layout, with declared types, for its table as that is now, which is NULL if it is gone.
-- The layout has a `definition` if that had to be read again.
CREATE OR REPLACE FUNCTION pgrank.replan(i pgrank.indexes, source jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET jit = off AS $$
DECLARE
    on_query CONSTANT boolean := i.definition ? 'query';
    by_name jsonb;
    other record;
BEGIN
    IF source IS NULL THEN
        PERFORM pgrank.refuse('undefined_table', format('table %s no longer exists on the source', i.source_table),
            'Create it again, or drop the index.');
    END IF;
    -- A name stays what it was, since the search_path only ever grows at its end.
    source := jsonb_set(source, '{session, schemas}', pgrank.join_schemas(i.layout -> 'search_path', source -> 'session' -> 'schemas'));
    by_name := pgrank.resolve_names(i, source, identity_first => false);
    BEGIN
        RETURN coalesce(pgrank.plan_reread(i, source, by_name), pgrank.plan_under(i, source, by_name, '{}'));
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR invalid_schema_name THEN
        -- A migration may be halfway through swapping a type, or have given a column another type than its literals have.
        FOR other IN
            SELECT * FROM (VALUES (pgrank.resolve_names(i, source, identity_first => true), '{}'),
                                  (by_name, CASE WHEN on_query THEN pgrank.retyped_in_query(source) ELSE pgrank.retyped(source, by_name) END)) o (resolved, retyped)
            WHERE (resolved, retyped) <> (by_name, '{}')
        LOOP
            BEGIN
                RETURN pgrank.plan_under(i, source, other.resolved, other.retyped);
            EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR invalid_schema_name THEN
                NULL;
            END;
        END LOOP;
        IF i.state = 'stale' AND NOT (SELECT target_is_source FROM pgrank.installation) THEN
            PERFORM pgrank.check_target_types(source, by_name) WHERE NOT on_query;
            PERFORM pgrank.check_target_types(relation, resolved || by_name) FROM pgrank.resolved_relations(source) WHERE on_query;
        END IF;
        IF SQLSTATE = '42703' THEN
            PERFORM CASE WHEN on_query THEN pgrank.check_query_columns(i, source) ELSE pgrank.check_columns(i, source, by_name) END;
        END IF;
        RAISE;
    END;
END
$$;

-- A planned layout as a version would have it, if the version's tables can hold it, and otherwise NULL.
CREATE OR REPLACE FUNCTION pgrank.fitted_layout(i pgrank.indexes, planned jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    planned := pgrank.bare_layout(planned, pgrank.declared_outputs(planned, i.layout));
    -- What was laid out to take NULLs is still right after SET NOT NULL.
    planned := planned || jsonb_build_object('columns', (
        SELECT jsonb_agg(CASE WHEN i.layout #> ARRAY['columns', (n - 1)::text, 'nullable'] = 'true' THEN c || '{"nullable": true}' ELSE c END ORDER BY n)
        FROM jsonb_array_elements(planned -> 'columns') WITH ORDINALITY l (c, n)));
    IF pgrank.storage_format(i.layout) = 1 OR pgrank.structure(planned) <> pgrank.structure(i.layout) OR NOT pgrank.has_tables(i)
       OR pgrank.has_outdated_types(i) OR pgrank.missing_btrees(i.name) <> '{}' THEN
        RETURN NULL;
    END IF;
    RETURN planned || (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(i.layout)
                       WHERE key IN ('version', 'routes') OR key = 'table_names' AND NOT planned ? key);
END
$$;

-- Whether a column of the side tables has a type or a collation that no longer goes by the name in the layout.
-- A migration that removes an enum's label renames the type and makes a new one.
CREATE OR REPLACE FUNCTION pgrank.has_outdated_types(i pgrank.indexes) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM (SELECT name, i.layout FROM unnest('{input, entry}'::text[]) name
                 UNION ALL
                 SELECT format('t%s_input', n), input FROM jsonb_array_elements(i.layout -> 'inputs') WITH ORDINALITY l (input, n)) t (name, layout),
                jsonb_array_elements(t.layout -> 'columns') c, pg_attribute a
    WHERE (a.attrelid, a.attname) = (to_regclass(pgrank.own(i.name, i.layout) || t.name), c ->> 'column')
      AND (a.atttypid <> to_regtype(c ->> 'type') OR a.attcollation <> to_regcollation(nullif(c ->> 'collation', 'pg_catalog."default"'))));

-- Fits a version to its table as the table is now, before a build or a repair. If its tables no longer fit,
-- this sees to a replacement and returns false. A failed version stays failed until it is ready, so that its
-- error is shown meanwhile.
CREATE OR REPLACE FUNCTION pgrank.fit_version(id text, source jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    index_name CONSTANT text := pgrank.public_name(id);
    stored CONSTANT pgrank.indexes := pgrank.version(id);
    serving CONSTANT boolean := pgrank.is_in_service(stored.layout);
    planned jsonb := pgrank.replan(stored, source);
    wanted CONSTANT jsonb := coalesce(planned -> 'definition', stored.definition);
    fitted jsonb;
    replacement pgrank.indexes;
BEGIN
    planned := planned - 'definition';
    -- A literal in a user's function keeps its meaning, since the first settings stay.
    IF planned ? 'settings' AND stored.layout ? 'settings' THEN
        planned := jsonb_set(planned, '{settings}', stored.layout -> 'settings');
    END IF;
    fitted := pgrank.fitted_layout(stored, planned);
    IF fitted IS NULL OR (pgrank.replacement_of(id)).definition = stored.definition THEN
        PERFORM pgrank.lock_index(index_name);
        replacement := pgrank.replacement_of(id);
    END IF;

    IF fitted IS NULL THEN
        IF replacement.name IS NULL THEN
            PERFORM pgrank.discard_version(stored) WHERE NOT serving;
            PERFORM pgrank.add_replacement(pgrank.in_service(index_name), stored.source_table, source, wanted, planned);
        END IF;
        RETURN false;
    ELSIF (replacement.source_table, replacement.definition) = (stored.source_table, stored.definition) THEN
        PERFORM pgrank.discard_version(replacement);  -- the table has been changed back
    END IF;

    PERFORM pgrank.check_dependents(stored) WHERE NOT serving;
    UPDATE pgrank.indexes i
    SET definition = wanted, layout = fitted, table_oid = pgrank.first_table(fitted, source), filled_as_of = CASE WHEN serving THEN i.filled_as_of END,
        state = CASE WHEN i.state = 'failed' OR i.state = 'stale' AND serving THEN i.state ELSE 'building' END
    WHERE i.name = id;
    -- A version's functions are bound to the user's, which may have been dropped, or renamed to make way for others.
    IF fitted <> stored.layout OR fitted ? 'search_path' OR serving AND NOT (pgrank.is_rendered(index_name) AND pgrank.intact(index_name)) THEN
        PERFORM pgrank.generate(id, with_tables => false);
    END IF;
    RETURN true;
END
$$;

-- Has a version in an old storage format replaced. It goes on following its table meanwhile.
CREATE OR REPLACE FUNCTION pgrank.renew_storage(id text, source jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    old pgrank.indexes;
BEGIN
    PERFORM pgrank.lock_index(pgrank.public_name(id));
    old := pgrank.version(id);
    IF pgrank.storage_format(old.layout) = 1 AND pgrank.is_in_service(old.layout) AND old.name IS NOT NULL AND (pgrank.replacement_of(id)).name IS NULL THEN
        PERFORM pgrank.add_replacement(old, old.source_table, source, old.definition, pgrank.replan(old, source));
    END IF;
END
$$;
