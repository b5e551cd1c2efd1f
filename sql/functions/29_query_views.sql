-- Writing out the views of a query, each of which is judged as the query is.

-- Examines a printed query, and refuses whatever in it cannot be kept. `view` is the view that it defines, or NULL.
CREATE OR REPLACE FUNCTION pgrank.examine_part(definition jsonb, description jsonb, query text, relations jsonb, view jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    source CONSTANT jsonb := pgrank.one_relation(description, description -> 'relations' -> 0);
    examined jsonb;
    fix text;
BEGIN
    examined := pgrank.examine_query(NULL, source, query, relations);
    PERFORM pgrank.check_functions(source, examined);
    PERFORM pgrank.check_operators(examined, (view #> '{view, user_operators}')::bigint);
    PERFORM pgrank.check_relation(r, examined -> 'uses' -> (r ->> 'name'), view #>> '{view, reader}', definition)
    FROM jsonb_array_elements(relations) r WHERE examined -> 'uses' ? (r ->> 'name');
    RETURN examined;
EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR feature_not_supported OR invalid_schema_name OR statement_too_complex THEN
    GET STACKED DIAGNOSTICS fix = PG_EXCEPTION_HINT;
    PERFORM pgrank.refuse_query(coalesce('view ' || (view ->> 'name'), 'the query'), SQLSTATE, SQLERRM, fix);
END
$$;

-- An examined query with each view's own query in its place, and an alias after every table. The result has
-- `sql`, and `parts`: the uses and whole of the query and of those views. `within` has the views that led here.
CREATE OR REPLACE FUNCTION pgrank.expand_views(definition jsonb, description jsonb, examined jsonb, within text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    parts jsonb := jsonb_build_array(jsonb_build_object('uses', examined -> 'uses', 'whole', examined -> 'whole'));
    replacements jsonb := '{}';
    use record;
    query text;
    expanded jsonb;
BEGIN
    FOR use IN
        SELECT u.*, relation
        FROM pgrank.table_uses(examined ->> 'sql') u JOIN jsonb_array_elements(description -> 'relations') relation ON relation ->> 'name' = u.name
        ORDER BY u.n
    LOOP
        expanded := jsonb_build_object('sql', use.name);
        IF use.name = ANY (within) THEN
            PERFORM pgrank.refuse('invalid_object_definition', format('view %s reads itself', use.name), 'Write the recursion with WITH RECURSIVE.');
        ELSIF use.relation ->> 'kind' = 'v' THEN
            query := rtrim(use.relation #>> '{view, query}', ';');
            expanded := pgrank.expand_views(definition, description,
                pgrank.examine_part(definition, description, query, pgrank.relations_of(query, description, '[]'), use.relation), within || use.name);
            parts := parts || (expanded -> 'parts');
            expanded := jsonb_build_object('sql', format('( %s)', expanded ->> 'sql'));
        END IF;
        replacements := replacements || jsonb_build_object(use.n, concat_ws(' ', expanded ->> 'sql', CASE WHEN NOT use.has_alias THEN use.alias END));
    END LOOP;
    query := pgrank.replace_tokens(examined ->> 'sql', replacements);
    IF octet_length(query) > 262144 THEN
        PERFORM pgrank.refuse('program_limit_exceeded', 'with its views written out, the query is longer than 256 KiB', 'Use fewer or smaller views.');
    END IF;
    RETURN jsonb_build_object('sql', query, 'parts', parts);
END
$$;
