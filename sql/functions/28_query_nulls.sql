-- Proving that a query's outputs are never NULL, in the commonest cases. It makes for a faster index.
-- All text here is as PostgreSQL prints it.

-- `sure` has the columns that are never NULL, each with its alias. With `grouped`, an aggregate has rows.
CREATE OR REPLACE FUNCTION pgrank.never_null(expression text, sure text[], grouped boolean) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    phrases CONSTANT text[] := pgrank.phrases(expression);
    operands text[];
BEGIN
    IF expression = ANY (sure) OR expression ~ '^([\d.]+|true|false|''[^'']*''::[a-z ]+)$' THEN
        RETURN true;
    ELSIF phrases[1] = 'count' AND phrases[2] ^@ '(' THEN
        RETURN true;
    ELSIF phrases[1] = 'COALESCE' AND cardinality(phrases) = 2 THEN
        RETURN EXISTS (SELECT FROM unnest(pgrank.list_items(pgrank.inside(phrases[2]))) item WHERE pgrank.never_null(item, sure, grouped));
    ELSIF cardinality(phrases) = 2 AND (phrases[1] IN ('sum', 'avg', 'min', 'max') AND grouped OR phrases[1] IN ('abs', 'round', 'floor', 'ceil')) THEN
        operands := pgrank.list_items(pgrank.inside(phrases[2]));
    ELSIF phrases[1] ^@ '(' AND array_to_string(phrases[2:], '') ~ '^(::(smallint|integer|bigint|numeric|real|double precision|text|date))?$' THEN
        operands := ARRAY[pgrank.inside(phrases[1])];
    ELSE
        operands := (SELECT ARRAY[array_to_string(phrases[:n - 2], ''), array_to_string(phrases[n + 2:], '')]
                     FROM generate_subscripts(phrases, 1) n WHERE phrases[n] IN ('+', '-', '*', '/') AND (phrases[n - 1], phrases[n + 1]) = (' ', ' ') LIMIT 1);
    END IF;
    RETURN coalesce((SELECT bool_and(pgrank.never_null(operand, sure, grouped)) FROM unnest(operands) operand), false);
END
$$;

-- The names of those outputs, as SQL writes them. `relations` has the descriptions of the tables by name.
CREATE OR REPLACE FUNCTION pgrank.never_null_outputs(query text, relations jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    clauses CONSTANT jsonb := pgrank.clauses(query);
    sure text[];
BEGIN
    IF clauses ?| '{UNION, ""}' OR clauses ->> 'GROUP' ~ 'ROLLUP|CUBE|SETS|\(\)' OR clauses ->> 'SELECT' ^@ 'DISTINCT' THEN
        RETURN '{}';
    END IF;
    -- What comes before the first LEFT JOIN is on the nullable side of none, unless there is a RIGHT or a FULL one.
    WITH t AS MATERIALIZED (SELECT * FROM pgrank.query_tokens(query)),
    joined AS (SELECT * FROM t WHERE clause = 'FROM' AND owner = (SELECT n FROM t WHERE (token, depth) = ('SELECT', 0))),
    inner_side AS (
        SELECT * FROM joined
        WHERE n < ALL (SELECT n FROM joined WHERE token = 'LEFT') AND NOT EXISTS (SELECT FROM joined WHERE token IN ('RIGHT', 'FULL')))
    SELECT array_agg(reference) INTO sure FROM (
        SELECT format('%s.%I', u.alias, c.key)
        FROM pgrank.table_uses(query) u JOIN inner_side USING (n), jsonb_each(relations -> u.name -> 'columns') c
        WHERE c.value -> 'nullable' = 'false' AND u.column_aliases IS NULL
          -- The operators and casts of other types can make NULL of a value.
          AND (SELECT typcategory IN ('B', 'D', 'E', 'N', 'S', 'T') OR typname = 'uuid' FROM pg_type WHERE oid = to_regtype(c.value ->> 'base_type'))
        UNION ALL
        SELECT alias.token || '.' || name
        FROM inner_side opening
        JOIN t first ON (first.n, first.token) = (opening.n + 1, 'SELECT')
        CROSS JOIN LATERAL (SELECT min(n) AS n FROM t WHERE n > opening.n AND depth < opening.depth) closing
        JOIN t alias ON alias.n = closing.n + 1 AND alias.token COLLATE "C" ~ '^[a-z_"]' AND NOT EXISTS (SELECT FROM t WHERE (n, token) = (alias.n + 1, '(')),
        unnest(pgrank.never_null_outputs((SELECT ltrim(string_agg(gap || token, '' ORDER BY n)) FROM t WHERE n BETWEEN first.n AND closing.n - 1), relations)) name
        WHERE opening.token = '(') s (reference);
    RETURN ARRAY(SELECT name FROM pgrank.select_items(clauses ->> 'SELECT') WHERE pgrank.never_null(sql, sure, clauses ? 'GROUP'));
END
$$;
