-- Creating an index, inside the caller's transaction.

-- Warns of what the author of a new definition may not expect.
CREATE OR REPLACE FUNCTION pgrank.review_definition(definition jsonb, source jsonb, layout jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    term jsonb;
BEGIN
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
    if_not_exists boolean DEFAULT false, bypass_rls boolean DEFAULT false, or_replace boolean DEFAULT false) RETURNS void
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
        if_not_exists, or_replace);
END
$$;
