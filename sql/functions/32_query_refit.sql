-- What fitting a version to altered tables needs besides, if it is that of an index on a query.

-- The relations that a version's definition names, each with the columns that it uses as 27_renames.sql resolves them.
CREATE OR REPLACE FUNCTION pgrank.resolved_relations(description jsonb) RETURNS TABLE (given text, relation jsonb, resolved jsonb)
LANGUAGE sql IMMUTABLE AS $$
    SELECT known ->> 'name', relation, to_jsonb(ARRAY(
               SELECT jsonb_build_object('kind', 'column', 'given', c -> 'name', 'type', c -> 'type', 'current', coalesce(
                   (SELECT key FROM jsonb_each(pgrank.renamed_columns(known, relation)) WHERE value = c -> 'name'), c ->> 'name'))
               FROM jsonb_array_elements(known -> 'columns') c))
    FROM jsonb_array_elements(description -> 'names') known JOIN jsonb_array_elements(description -> 'relations') relation ON relation -> 'oid' = known -> 'found'
$$;

-- pgrank.retyped for all of them.
CREATE OR REPLACE FUNCTION pgrank.retyped_in_query(description jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM pgrank.resolved_relations(description), jsonb_each(pgrank.retyped(relation, resolved)));
END
$$;

-- pgrank.with_known_types for all of them. `types` has the version's other resolved names.
CREATE OR REPLACE FUNCTION pgrank.with_known_query_types(description jsonb, types jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN description || jsonb_build_object('relations', ARRAY(
    SELECT coalesce((SELECT pgrank.with_known_types(relation, resolved || types) FROM pgrank.resolved_relations(description)
                     WHERE relation -> 'oid' = described -> 'oid' LIMIT 1), described)
    FROM jsonb_array_elements(description -> 'relations') described));

-- A printed query without the outputs, and the items of GROUP BY, that mention one of some columns.
CREATE OR REPLACE FUNCTION pgrank.without_columns(query text, columns text[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    clauses CONSTANT jsonb := pgrank.clauses(query);
    shorter text := query;
    clause record;
BEGIN
    FOR clause IN SELECT * FROM (VALUES ('SELECT ', clauses ->> 'SELECT'), ('GROUP BY ', clauses ->> 'GROUP')) c (keyword, list) WHERE list IS NOT NULL LOOP
        shorter := replace(shorter, clause.keyword || clause.list, clause.keyword || array_to_string(ARRAY(
            SELECT item FROM unnest(pgrank.list_items(clause.list)) item WHERE NOT pgrank.tokens(item) && columns), ', '));
    END LOOP;
    RETURN shorter;
END
$$;

-- Refuses a version that has lost a column, with the command that brings the index back.
CREATE OR REPLACE FUNCTION pgrank.check_query_columns(i pgrank.indexes, description jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    definition CONSTANT jsonb := pgrank.current_query(i);
    gone record;
    shorter jsonb;
    enough boolean;
BEGIN
    SELECT min(format('column "%s" does not exist in %s', c ->> 'current', relation ->> 'name')) AS cause,
           array_agg(format('%s.%I', u.alias, c ->> 'current')) AS columns
    INTO gone
    FROM pgrank.resolved_relations(description), jsonb_array_elements(resolved) c, pgrank.table_uses(definition ->> 'query') u
    WHERE NOT relation -> 'columns' ? (c ->> 'current') AND u.name = relation ->> 'name';
    IF gone.cause IS NULL THEN
        RETURN;
    END IF;
    shorter := definition || jsonb_build_object('query', pgrank.without_columns(definition ->> 'query', gone.columns));
    enough := NOT pgrank.clauses(shorter ->> 'query') ? 'UNION' AND pgrank.can_plan(shorter, description || '{"names": []}');
    PERFORM pgrank.refuse('undefined_column', gone.cause, format('Add it again, or run this%s: %s --or-replace',
        CASE WHEN enough THEN ', which does without it' ELSE ' with another column in its place' END,
        pgrank.create_command(pgrank.public_name(i.name), NULL, CASE WHEN enough THEN shorter ELSE definition END)));
END
$$;
