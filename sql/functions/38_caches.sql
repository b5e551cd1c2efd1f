-- The catalog's part of a cache, whose rows are in Redis. Its definition is
--
--   columns      the names of those to hold besides the key, or null for all that the table may have
--   bypass_rls   boolean
--
-- and its layout
--
--   identity     [{name}], the key
--   columns      [{source, role, type, collation, equals, formula, inputs}], in the table's order. The
--                role is held, or generated if the stream leaves the column out.

CREATE OR REPLACE FUNCTION pgrank.plan_cache(definition jsonb, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    table_name text := source ->> 'name';
    key jsonb := pgrank.table_key(source);
    chosen jsonb := coalesce(nullif(definition -> 'columns', 'null') || key, (SELECT jsonb_agg(k) FROM jsonb_object_keys(source -> 'columns') k));
    columns jsonb := '[]';
    name text;
    described jsonb;
    inputs jsonb;
BEGIN
    PERFORM pgrank.check_table(source, 'wal', (definition -> 'bypass_rls')::boolean);
    IF NOT pgrank.table_identity(source, 'wal') @> key THEN
        PERFORM pgrank.refuse('invalid_table_definition',
            format('the replica identity of %s is not its primary key, so a delete would arrive without the key that it is cached under', table_name),
            format('Run ALTER TABLE %s REPLICA IDENTITY DEFAULT.', table_name));
    END IF;

    FOR name IN SELECT n FROM jsonb_array_elements_text(chosen) n GROUP BY n ORDER BY source -> 'columns' -> n -> 'number' LOOP
        described := pgrank.readable_column(source, name);
        inputs := (SELECT coalesce(jsonb_agg(c.key), '[]') FROM jsonb_each(source -> 'columns') c WHERE described -> 'inputs' @> (c.value -> 'number'));
        IF NOT chosen @> inputs THEN
            PERFORM pgrank.refuse('invalid_column_reference',
                format('generated column "%s" is not in the stream, and is computed from columns that the cache does not hold', name),
                format('Have %s in --columns, or leave "%s" out.', (SELECT string_agg(quote_ident(i), ', ') FROM jsonb_array_elements_text(inputs) i), name));
        END IF;
        PERFORM pgrank.check_formula(source, name);
        columns := columns || jsonb_build_object(
            'source', name, 'role', CASE WHEN described ->> 'generated' IS NULL THEN 'held' ELSE 'generated' END,
            'type', described -> 'type', 'collation', described -> 'collation', 'equals', described -> 'equals',
            'base_type', described -> 'base_type', 'formula', described -> 'generated', 'inputs', inputs);
    END LOOP;
    RETURN jsonb_build_object('columns', columns, 'identity', (SELECT jsonb_agg(jsonb_build_object('name', k)) FROM jsonb_array_elements(key) k));
END
$$;

-- Validates and records a cache, and returns its name. `columns` is a JSON array of exact names, or NULL for all.
CREATE OR REPLACE FUNCTION pgrank.define_cache(
    typed_name text, source jsonb, columns jsonb, pattern text, bypass_rls boolean, if_not_exists boolean) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    cache_name text := pgrank.parse_name(typed_name);
    definition jsonb := jsonb_build_object('columns', columns, 'bypass_rls', bypass_rls);
    existing record;
BEGIN
    IF coalesce(octet_length(cache_name) NOT BETWEEN 1 AND 63, true) THEN
        PERFORM pgrank.refuse('invalid_name', format('"%s" cannot name a cache', left(cache_name, 80)), 'Give a name of 1 to 63 bytes.');
    END IF;
    PERFORM pgrank.lock_index(cache_name);

    SELECT c.kind, c.source_table, c.definition, CASE WHEN k.given THEN k.pattern::jsonb - 'version' END AS pattern INTO existing
    FROM pgrank.consumers c LEFT JOIN pgrank.caches k USING (name) WHERE c.name = cache_name;
    IF existing.kind = 'index' OR (pgrank.in_service(cache_name)).name IS NOT NULL THEN
        PERFORM pgrank.refuse('duplicate_object', format('a rank index is named "%s"', cache_name), 'Choose another name.');
    ELSIF FOUND AND if_not_exists AND (existing.source_table, existing.definition, existing.pattern)
                                      IS NOT DISTINCT FROM (source ->> 'name', definition, pattern::jsonb - 'version') THEN
        RETURN cache_name;
    ELSIF FOUND THEN
        PERFORM pgrank.refuse('duplicate_object',
            format('cache "%s" already exists%s', cache_name, CASE WHEN if_not_exists THEN ', with another definition' END),
            format('"replicator cache drop %I" drops it.', cache_name));
    END IF;

    INSERT INTO pgrank.consumers (name, kind, source_table, table_oid, capture, definition, layout)
    VALUES (cache_name, 'cache', source ->> 'name', (source ->> 'oid')::oid, 'wal', definition, pgrank.plan_cache(definition, source));
    INSERT INTO pgrank.positions (name) VALUES (cache_name);
    INSERT INTO pgrank.caches (name, pattern, given) VALUES (cache_name, pattern, pattern IS NOT NULL);
    RETURN cache_name;
END
$$;

-- The names in a list as a user typed it, as a JSON array. It is NULL for an empty list or a star.
CREATE OR REPLACE FUNCTION pgrank.parse_columns(list text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (SELECT jsonb_agg(DISTINCT pgrank.parse_name(item)::name) FROM unnest(nullif(pgrank.list_items(list), '{*}')) item);

-- The layout of a cache for its table as that is now, which is NULL if it is gone.
CREATE OR REPLACE FUNCTION pgrank.replan_cache(cache_name text, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    stored pgrank.consumers := (SELECT c FROM pgrank.consumers c WHERE c.name = cache_name);
BEGIN
    IF source IS NULL THEN
        PERFORM pgrank.refuse('undefined_table', format('table %s no longer exists on the source', stored.source_table),
            'Create it again, or drop the cache.');
    END IF;
    RETURN pgrank.plan_cache(stored.definition, source);
END
$$;

-- Fits a cache to its table before a fill. Readers keep the rows of the last one until that is done.
CREATE OR REPLACE FUNCTION pgrank.refit_cache(cache_name text, source jsonb) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    UPDATE pgrank.consumers
    SET layout = pgrank.replan_cache(name, source), table_oid = (source ->> 'oid')::oid,
        state = CASE WHEN state IN ('stale', 'failed') THEN state ELSE 'building' END
    WHERE name = cache_name
$$;

-- The position goes first: the daemon locks it before anything else of the cache.
CREATE OR REPLACE FUNCTION pgrank.forget_cache(cache_name text) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM pgrank.positions WHERE name = cache_name;
    DELETE FROM pgrank.consumers WHERE name = cache_name;
$$;
