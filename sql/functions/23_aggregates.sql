-- Taking a grouped index's --select items apart into aggregates, and choosing how to keep each.
-- All text here is in normal form, where keywords are in capitals and spaces are single.

-- What stands for an aggregate call in a formula.
CREATE OR REPLACE FUNCTION pgrank.aggregate_name(call text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN 'aggregate_' || md5(call);

-- The calls of the named aggregates in an expression, and the expression with a name in place of each.
CREATE OR REPLACE FUNCTION pgrank.split_aggregates(expression text, names text[], OUT formula text, OUT calls text[])
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    phrases text[] := pgrank.phrases(expression);
    first integer := 1;
    last integer;
    nested record;
BEGIN
    formula := '';
    calls := '{}';
    WHILE first <= cardinality(phrases) LOOP
        last := first;
        IF phrases[first] = ANY (names) AND phrases[first + 1] ^@ '(' THEN
            last := first + 1;
            last := last + CASE WHEN phrases[last + 2] = 'WITHIN' THEN 6 ELSE 0 END;
            last := last + CASE WHEN phrases[last + 2] = 'FILTER' THEN 4 ELSE 0 END;
            calls := calls || array_to_string(phrases[first:last], '');
            formula := formula || pgrank.aggregate_name(calls[cardinality(calls)]);
        ELSIF phrases[first] ~ '^[(\[]' THEN
            nested := pgrank.split_aggregates(pgrank.inside(phrases[first]), names);
            calls := calls || nested.calls;
            formula := formula || left(phrases[first], 1) || nested.formula || right(phrases[first], 1);
        ELSE
            formula := formula || phrases[first];
        END IF;
        first := last + 1;
    END LOOP;
END
$$;

-- The expressions that a call evaluates for each row: its arguments, sort keys and filter.
CREATE OR REPLACE FUNCTION pgrank.aggregate_operands(call text) RETURNS SETOF text
LANGUAGE sql IMMUTABLE AS $$
    SELECT unnest(pgrank.list_items(string_agg(
               CASE WHEN phrase IN ('*', 'DISTINCT', 'VARIADIC', 'ORDER', 'BY', 'DESC', 'NULLS', 'FIRST', 'LAST', 'WHERE') THEN ',' ELSE phrase END,
               '' ORDER BY n)))
    FROM unnest(pgrank.phrases(call)) brackets, unnest(pgrank.phrases(pgrank.inside(brackets))) WITH ORDINALITY p (phrase, n)
    WHERE brackets ^@ '('
    GROUP BY brackets
$$;

-- An aggregate call as a column that formulas can read, and:
--
--   function   count, sum, avg, min or max, if a change to a row tells how it moves; else null
--   operand    the column that the function takes, NULL where the filter fails; null for a plain count(*)
--   scale      for a sum of numerics whose scales can differ, the column that holds each one's
--   summed     the type of what is summed
CREATE OR REPLACE FUNCTION pgrank.plan_aggregate(source jsonb, call text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    phrases text[] := pgrank.phrases(call);
    function text := phrases[1];
    argument text := pgrank.inside(phrases[2]);
    filter text := CASE WHEN phrases[4] = 'FILTER' THEN substr(pgrank.inside(phrases[6]), length('WHERE ') + 1) END;
    planned jsonb := pgrank.examine(source, call, '{}') - '{tree, mutable}'::text[];
    given jsonb;
    operand text;
BEGIN
    PERFORM pgrank.plan_expression(source, format('num_nulls(%s)', o)) FROM pgrank.aggregate_operands(call) o
    WHERE pgrank.named_column(source, o) IS NULL;
    planned := planned || jsonb_build_object('sql', call, 'nullable', function <> 'count');
    IF function NOT IN ('count', 'sum', 'avg', 'min', 'max') OR pgrank.phrases(argument) && '{DISTINCT, ORDER}' THEN
        RETURN planned;
    ELSIF function = 'count' THEN
        operand := CASE WHEN argument <> '*' THEN format('NULLIF(num_nonnulls(%s), 0)', argument) WHEN filter IS NOT NULL THEN '1' END;
    ELSE
        given := pgrank.plan_value(source, argument);
        operand := argument;
        planned := planned || jsonb_build_object('nullable', filter IS NOT NULL OR (given -> 'nullable')::boolean);
        IF function IN ('sum', 'avg') AND given ->> 'base_type' NOT IN ('smallint', 'integer', 'bigint', 'numeric', 'money', 'interval')
           OR (SELECT typtype = 'c' FROM pg_type WHERE oid = (given ->> 'base_type')::regtype) THEN
            RETURN planned;
        END IF;
    END IF;

    IF filter IS NOT NULL THEN
        operand := format('CASE WHEN %s THEN %s END', filter, operand);
    END IF;
    RETURN planned || jsonb_strip_nulls(jsonb_build_object(
        'function', function,
        'summed', CASE WHEN function IN ('sum', 'avg') THEN given ->> 'type' END))
        || jsonb_build_object(
        'operand', CASE WHEN operand = given ->> 'sql' THEN given WHEN operand IS NOT NULL THEN pgrank.plan_value(source, operand) END,
        'scale', CASE WHEN function IN ('sum', 'avg') AND given ->> 'type' = 'numeric'
                      THEN pgrank.plan_expression(source, format('scale(%s)', operand)) END);
END
$$;

-- A column computed for each group, with the `aggregates` that its formula reads.
CREATE OR REPLACE FUNCTION pgrank.plan_result(source jsonb, expression text, keys text[]) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    examined jsonb := pgrank.examine(source, expression, keys);
    functions oid[] := pgrank.oids_in(examined ->> 'tree', 'aggfnoid');
    mutable name;
    split record;
    aggregates jsonb;
BEGIN
    -- An aggregate is marked immutable whatever it is made of.
    SELECT p.proname INTO mutable
    FROM pg_aggregate a JOIN pg_proc p ON p.oid = a.aggfnoid JOIN pg_proc part ON part.oid IN (a.aggfnoid, a.aggtransfn, a.aggfinalfn)
    WHERE a.aggfnoid = ANY (functions) AND part.provolatile <> 'i';
    IF FOUND THEN
        PERFORM pgrank.refuse_changing(format('the aggregate %s() is not immutable', mutable));
    END IF;

    split := pgrank.split_aggregates(expression, ARRAY(
        SELECT concat_ws('.', nullif(pronamespace::regnamespace::text, 'pg_catalog'), quote_ident(proname))
        FROM pg_proc WHERE oid = ANY (functions)));
    IF cardinality(split.calls) <> cardinality(functions) THEN
        PERFORM pgrank.refuse('ambiguous_function', 'it calls an aggregate and a function of one name', 'Use them in different items.');
    END IF;
    aggregates := (SELECT coalesce(jsonb_agg(pgrank.plan_aggregate(source, call) ORDER BY call), '[]')
                   FROM (SELECT DISTINCT unnest(split.calls)) c (call));

    source := jsonb_set(source, '{columns}', source -> 'columns' || (
        SELECT coalesce(jsonb_object_agg(pgrank.aggregate_name(a ->> 'sql'), a), '{}') FROM jsonb_array_elements(aggregates) a));
    RETURN examined - '{tree, mutable}'::text[] || jsonb_build_object(
        'role', 'result', 'sql', expression, 'formula', split.formula, 'aggregates', aggregates,
        'nullable', coalesce(source -> 'columns' -> split.formula,  -- one aggregate and no more
                             pgrank.plan_expression(source, split.formula)) -> 'nullable');
END
$$;

-- How a layout's groups are kept: 'incremental', 'recompute', or NULL if it has none.
CREATE OR REPLACE FUNCTION pgrank.upkeep(layout jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN layout -> 'aggregates' = 'null' THEN NULL
            WHEN layout @? '$.aggregates[*] ? (!exists(@.function))' THEN 'recompute'
            ELSE 'incremental' END;
