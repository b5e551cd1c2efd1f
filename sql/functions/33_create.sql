-- Creating an index, inside the caller's transaction.

-- Validates and records an index and makes its objects. Returns its name.
CREATE OR REPLACE FUNCTION pgrank.define_index(typed_name text, source jsonb, definition jsonb, if_not_exists boolean) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET jit = off AS $$
DECLARE
    index_name text := pgrank.parse_name(typed_name);
    existing pgrank.indexes;
    layout jsonb;
    term jsonb;
BEGIN
    IF coalesce(octet_length(index_name) NOT BETWEEN 1 AND 63, true) OR index_name ^@ 'pg_' THEN
        PERFORM pgrank.refuse('invalid_name', format('"%s" cannot name an index', left(index_name, 80)),
            'An index is a schema: its name has 1 to 63 bytes and does not start with pg_.');
    END IF;
    PERFORM pgrank.take_up(typed_name, missing_ok => true);
    -- Two sessions that create the same index take turns, so that if_not_exists holds for both.
    PERFORM pg_advisory_xact_lock(hashtext('pgrank index'), hashtext(index_name));

    SELECT i.* INTO existing FROM pgrank.indexes i WHERE i.name = index_name;
    IF FOUND AND if_not_exists AND (existing.source_table, existing.definition - 'money_scale') = (source ->> 'name', definition - 'money_scale') THEN
        RETURN index_name;
    ELSIF FOUND THEN
        PERFORM pgrank.refuse('duplicate_object',
            format('rank index "%s" already exists%s', index_name, CASE WHEN if_not_exists THEN ', with another definition' END),
            format('"replicator index show %1$I" prints it, and "replicator index drop %1$I" drops it.', index_name));
    ELSIF EXISTS (SELECT FROM pgrank.caches c WHERE c.name = index_name) THEN
        PERFORM pgrank.refuse('duplicate_object', format('a cache is named "%s"', index_name), 'Choose another name.');
    ELSIF EXISTS (SELECT FROM pg_namespace WHERE nspname = index_name) THEN
        PERFORM pgrank.refuse('duplicate_schema', format('schema "%s" already exists', index_name),
            'An index is a schema of its own: choose another name.');
    END IF;

    layout := pgrank.plan_layout(definition, source,
        coalesce(nullif(current_setting('pgrank.bucket_size', true), '')::integer, 64),
        coalesce(nullif(current_setting('pgrank.fanout', true), '')::integer, 160));  -- two versions of such a node fit in a page
    FOR term IN
        SELECT t FROM jsonb_array_elements((definition -> 'order_by') || (definition -> 'tie_break')) t
        JOIN jsonb_array_elements(pgrank.with_columns(layout -> 'outputs', layout)) o ON o -> 'name' = t -> 'name'
        WHERE t @> '{"descending": true, "nulls_first": null}' AND (o -> 'nullable')::boolean
    LOOP
        RAISE WARNING 'column "%" can be NULL, and DESC ranks NULLs first', term ->> 'name'
            USING HINT = format('Write %I DESC NULLS LAST to rank them last.', term ->> 'name');
    END LOOP;
    PERFORM pgrank.review_stamp(source, layout -> 'stamp' ->> 'name');
    PERFORM pgrank.review_money(source -> 'session', layout);

    INSERT INTO pgrank.indexes (name, source_table, table_oid, capture, definition, layout)
    VALUES (index_name, source ->> 'name', (source ->> 'oid')::oid, definition ->> 'capture', definition, layout);
    INSERT INTO pgrank.positions (name) VALUES (index_name);
    PERFORM pgrank.generate(index_name, true);
    RETURN index_name;
END
$$;

-- Refuses what needs the source's tables, unless they are in this database.
CREATE OR REPLACE FUNCTION pgrank.require_source(fix text) RETURNS void
LANGUAGE sql AS $$
    SELECT pgrank.refuse('feature_not_supported', 'the source is another database, whose tables cannot be seen from here', fix)
    FROM pgrank.installation WHERE NOT target_is_source
$$;

-- The definition is read as the caller's session would read it.
CREATE OR REPLACE FUNCTION pgrank.create_index(
    name text, source_table text, order_by text, partition_by text DEFAULT NULL, tie_break text DEFAULT NULL,
    select_list text DEFAULT NULL, where_clause text DEFAULT NULL, group_by text DEFAULT NULL, capture text DEFAULT 'wal',
    if_not_exists boolean DEFAULT false, bypass_rls boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    source jsonb := pgrank.describe_for(pgrank.session(), to_regclass(pgrank.table_name(source_table)));
BEGIN
    PERFORM pgrank.require_source('Use "replicator index create".');
    IF source IS NULL THEN
        PERFORM pgrank.refuse_missing_table(source_table);
    END IF;
    PERFORM pgrank.define_index(name, source,
        pgrank.parse_definition(source, order_by, partition_by, tie_break, select_list, where_clause, group_by, capture, bypass_rls),
        if_not_exists);
END
$$;
