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
RETURN a - '{search_path, settings}'::text[] = b - '{search_path, settings}'::text[];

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
    -- A literal in a user's function keeps its meaning, since the first settings stay.
    IF planned ? 'settings' AND i.layout ? 'settings' THEN
        planned := jsonb_set(planned, '{settings}', i.layout -> 'settings');
    END IF;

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

-- The columns of the side tables whose type or collation is no longer the one that goes by its name
-- in the layout. A migration that removes an enum's label renames the type and makes a new one.
CREATE OR REPLACE FUNCTION pgrank.outdated_columns(index_name text, layout jsonb) RETURNS text[]
LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT c ->> 'column'
    FROM jsonb_array_elements(layout -> 'columns') c
    JOIN pg_attribute a ON a.attname = c ->> 'column'
     AND a.attrelid IN (to_regclass(format('%I._input', index_name)), to_regclass(format('%I._entry', index_name)))
    WHERE a.atttypid <> to_regtype(c ->> 'type')
       OR a.attcollation <> to_regcollation(nullif(c ->> 'collation', 'pg_catalog."default"')));

-- Fits an index to its table as the table is now, before a build or repair. If the layout no longer
-- fits, the side tables are made anew, and the index gives no answers until they are filled. A failed
-- index stays failed until it is ready, so that its error is shown meanwhile.
CREATE OR REPLACE FUNCTION pgrank.refit(index_name text, source jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored pgrank.indexes := (SELECT i FROM pgrank.indexes i WHERE i.name = index_name);
    fitting jsonb := pgrank.fitting_layout(stored, source);
    outdated text[] := pgrank.outdated_columns(index_name, stored.layout);
    fits boolean := pgrank.same_tables(fitting, stored.layout) AND pgrank.intact(index_name) AND outdated = '{}';
    grants text := pgrank.grants(index_name);
    emptying text;
BEGIN
    UPDATE pgrank.indexes i
    SET layout = fitting, table_oid = (source ->> 'oid')::oid,
        state = CASE WHEN i.state = 'failed' OR i.state = 'stale' AND fits THEN i.state ELSE 'building' END
    WHERE i.name = index_name;
    IF fits THEN
        -- An index's functions are bound to the user's, which may have been dropped, or renamed to make way for others.
        PERFORM pgrank.generate(index_name, with_tables => false)
        WHERE NOT pgrank.is_rendered(index_name) OR fitting <> stored.layout OR fitting ? 'search_path';
        RETURN;
    END IF;

    IF pgrank.signature(fitting) = pgrank.signature(stored.layout)
       AND NOT EXISTS (SELECT FROM jsonb_array_elements(stored.layout -> 'outputs') o WHERE o ->> 'column' = ANY (outdated)) THEN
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
