-- Refusing a query that ranks its rows itself, with the command that leaves the ranking to the index.

-- The terms for a list in a printed window; NULL unless each item is an output of the query.
CREATE OR REPLACE FUNCTION pgrank.window_terms(list text, outputs text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT CASE WHEN count(*) = count(name) THEN coalesce(jsonb_agg(jsonb_build_object(
               'name', pgrank.parse_name(name), 'descending', item ~ ' DESC( NULLS LAST)?$', 'nulls_first', substring(item FROM ' NULLS (FIRST|LAST)$') = 'FIRST')
               ORDER BY place), '[]') END
    FROM unnest(pgrank.list_items(list)) WITH ORDINALITY l (item, place)
    LEFT JOIN LATERAL (SELECT name FROM pgrank.select_items(outputs)
                       WHERE regexp_replace(item, '( DESC)?( NULLS (FIRST|LAST))?$', '') IN (sql, '(' || sql || ')') LIMIT 1) output ON true);

-- `names` are those of the query's outputs, as SQL writes them.
CREATE OR REPLACE FUNCTION pgrank.check_rank_outputs(index_name text, definition jsonb, names text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    reserved CONSTANT text := (SELECT name FROM unnest(names) name WHERE name = ANY (pgrank.rank_columns()) LIMIT 1);
    clauses jsonb;
    query text;
    kept text;
    ranking text[];
    ordered jsonb;
BEGIN
    IF reserved IS NULL THEN
        RETURN;
    END IF;
    clauses := pgrank.clauses(definition ->> 'query');
    IF clauses ?| '{UNION, ""}' OR clauses ->> 'SELECT' ^@ 'DISTINCT' THEN
        query := format('SELECT %s FROM (%s) q',
            (SELECT string_agg(name, ', ') FROM unnest(names) name WHERE name <> ALL (pgrank.rank_columns())), definition ->> 'query');
    ELSE
        SELECT string_agg(format('%s AS %s', sql, name), ', ' ORDER BY n) FILTER (WHERE name <> ALL (pgrank.rank_columns())),
               regexp_match(min(sql) FILTER (WHERE name = reserved), '^\w+\(\) OVER \((?:PARTITION BY (.*) )?ORDER BY (.*)\)$')
        INTO kept, ranking FROM pgrank.select_items(clauses ->> 'SELECT');
        query := replace(definition ->> 'query', 'SELECT ' || (clauses ->> 'SELECT'), 'SELECT ' || coalesce(kept, ''));
        IF clauses ? 'ORDER' AND NOT clauses ?| '{LIMIT, OFFSET, FETCH}' THEN
            query := left(query, -length(' ORDER BY ' || (clauses ->> 'ORDER')));
        END IF;
        ordered := jsonb_strip_nulls(jsonb_build_object('partition_by', pgrank.window_terms(ranking[1], kept), 'order_by', pgrank.window_terms(ranking[2], kept)));
        IF ranking IS NOT NULL AND ordered ?& '{partition_by, order_by}' AND definition -> 'order_by' -> 0 ->> 'name' = ANY (pgrank.rank_columns()) THEN
            definition := definition || ordered;
        END IF;
    END IF;
    PERFORM pgrank.refuse('reserved_name', format('an output cannot be named "%s", which is a column of every ranked row', reserved),
        CASE WHEN definition -> 'order_by' -> 0 ->> 'name' = ANY (pgrank.rank_columns())
             THEN 'Leave the ranking to the index: take that output out, and give --order-by the outputs that it was ranked by.'
             ELSE 'Leave the ranking to the index: ' || pgrank.create_command(index_name, NULL, definition || jsonb_build_object('query', query)) END);
END
$$;
