-- Fitting an index to a table that may have been altered.

-- What users see of a layout. While it stays the same, so can their views and grants.
CREATE OR REPLACE FUNCTION pgrank.signature(layout jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN jsonb_build_array(layout -> 'locale', jsonb_path_query_array(layout, '$.key[*].name'), (
    SELECT jsonb_agg(jsonb_build_array(o -> 'name', o -> 'type', o -> 'collation') ORDER BY n)
    FROM jsonb_array_elements(pgrank.with_columns(layout -> 'outputs', layout)) WITH ORDINALITY l (o, n)));

-- Whether two layouts differ in their functions at most.
CREATE OR REPLACE FUNCTION pgrank.same_tables(a jsonb, b jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN a - 'search_path' = b - 'search_path';

-- The layout of an index for its table as that is now, which is NULL if it is gone.
CREATE OR REPLACE FUNCTION pgrank.fitting_layout(i pgrank.indexes, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    planned jsonb;
    lenient jsonb;
BEGIN
    IF source IS NULL THEN
        PERFORM pgrank.refuse('undefined_table', format('table %s no longer exists on the source', i.source_table),
            'Create it again, or drop the index.');
    END IF;
    PERFORM pgrank.check_amounts(i, source);
    -- A name stays what it was, since the search_path only ever grows at its end.
    source := jsonb_set(source, '{session, schemas}', pgrank.join_schemas(i.layout -> 'search_path', source -> 'session' -> 'schemas'));
    planned := pgrank.plan_layout(i.definition, source, (i.layout -> 'bucket_size')::integer, (i.layout -> 'fanout')::integer);

    -- What was laid out to take NULLs is still right after SET NOT NULL.
    lenient := planned || jsonb_build_object('columns', (
        SELECT jsonb_agg(CASE WHEN i.layout #> ARRAY['columns', (n - 1)::text, 'nullable'] = 'true' THEN c || '{"nullable": true}' ELSE c END ORDER BY n)
        FROM jsonb_array_elements(planned -> 'columns') WITH ORDINALITY l (c, n)));
    RETURN CASE WHEN pgrank.same_tables(lenient, i.layout) THEN lenient ELSE planned END;
END
$$;

-- The same, but the stored layout if the side tables can stay.
CREATE OR REPLACE FUNCTION pgrank.replan(i pgrank.indexes, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    fitting CONSTANT jsonb := pgrank.fitting_layout(i, source);
BEGIN
    RETURN CASE WHEN pgrank.same_tables(fitting, i.layout) THEN i.layout ELSE fitting END;
END
$$;

-- Whether DROP ... CASCADE of a user's function has taken along the index's functions that call it.
CREATE OR REPLACE FUNCTION pgrank.lacks_functions(index_name text, layout jsonb) RETURNS boolean
LANGUAGE sql STABLE
RETURN layout ? 'search_path' AND NOT ARRAY(SELECT o.name FROM pgrank.objects(index_name) o)
    @> CASE WHEN pgrank.upkeep(layout) IS NULL THEN '{_write_changes}' ELSE '{_write_changes, _write_all_groups}' END::text[];

-- Fits an index to its table as the table is now, before a build or repair. If the layout no longer
-- fits, the side tables are made anew, and the index gives no answers until they are filled. A failed
-- index stays failed until it is ready, so that its error is shown meanwhile.
CREATE OR REPLACE FUNCTION pgrank.refit(index_name text, source jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored pgrank.indexes := (SELECT i FROM pgrank.indexes i WHERE i.name = index_name);
    fitting jsonb := pgrank.fitting_layout(stored, source);
    fits boolean := pgrank.same_tables(fitting, stored.layout) AND pgrank.intact(index_name);
    grants text := pgrank.grants(index_name);
    emptying text;
BEGIN
    UPDATE pgrank.indexes i
    SET layout = fitting, table_oid = (source ->> 'oid')::oid,
        state = CASE WHEN i.state = 'failed' OR i.state = 'stale' AND fits THEN i.state ELSE 'building' END
    WHERE i.name = index_name;
    IF fits THEN
        PERFORM pgrank.generate(index_name, with_tables => false)
        WHERE NOT pgrank.is_rendered(index_name) OR fitting <> stored.layout OR pgrank.lacks_functions(index_name, fitting);
        RETURN;
    END IF;

    IF pgrank.signature(fitting) = pgrank.signature(stored.layout) THEN
        -- The views stay, emptied so that they let go of the side tables.
        FOR emptying IN
            SELECT format('CREATE OR REPLACE VIEW %s AS SELECT %s', o.identity,
                          string_agg(format('NULL::%s%s AS %I', format_type(a.atttypid, a.atttypmod),
                                            ' COLLATE ' || nullif(a.attcollation, 0)::regcollation, a.attname), ', ' ORDER BY a.attnum))
            FROM pgrank.objects(index_name) o JOIN pg_attribute a ON a.attrelid = to_regclass(CASE WHEN o.kind = 'VIEW' THEN o.identity END)
            GROUP BY o.identity
        LOOP
            EXECUTE emptying;
        END LOOP;
        PERFORM pgrank.drop_objects(index_name, '^\w+ _(?!default$)');
    ELSE
        PERFORM pgrank.drop_objects(index_name);
    END IF;
    PERFORM pgrank.generate(index_name, true);
    EXECUTE grants;
END
$$;
