-- Making a query's GROUP BY valid without the tables' primary keys.

CREATE OR REPLACE FUNCTION pgrank.can_group_by(type text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT NULL::%s GROUP BY 1', type);
    RETURN true;
EXCEPTION WHEN undefined_function THEN
    RETURN false;
END
$$;

-- With GROUP BY on a table's primary key, a query may use the table's other columns. The copies that it
-- runs over have no primary key, so this adds those columns to GROUP BY. One of a type that has no
-- equality is grouped by its text. `by_name` has the relations by the names that the printed query has for them.
CREATE OR REPLACE FUNCTION pgrank.group_by_every_column(query text, by_name jsonb) RETURNS text
LANGUAGE sql
RETURN pgrank.replace_tokens(query, (
    WITH t AS MATERIALIZED (SELECT * FROM pgrank.query_tokens(query)),
    grouping AS (
        SELECT s.n AS owner,
               min(t.n) FILTER (WHERE t.clause = 'FROM') AS list_end,
               max(t.n) FILTER (WHERE t.clause = 'GROUP') AS group_end,
               max(t.n) AS select_end,
               array_agg(t.token) FILTER (WHERE t.clause = 'GROUP') AS mentioned,
               array_agg(t.token) FILTER (WHERE t.clause = 'GROUP' AND t.depth = s.depth) AS items
        FROM t s JOIN t ON t.owner = s.n
        GROUP BY s.n HAVING bool_or(t.clause = 'GROUP')),
    candidate AS (
        SELECT g.*, u.n AS use, c.value ->> 'type' AS type, relation -> 'primary_key' ? c.key AS in_key,
               u.alias || '.' || coalesce(u.column_aliases[row_number() OVER (PARTITION BY u.n ORDER BY c.value -> 'number')], quote_ident(c.key)) AS reference
        FROM grouping g JOIN pgrank.table_uses(query) u USING (owner), jsonb_extract_path(by_name, u.name) relation, jsonb_each(relation -> 'columns') c
        WHERE relation -> 'deferrable' = 'false'),
    needed AS (
        SELECT c.group_end, c.reference, c.type, t.n, pgrank.can_group_by(c.type) AS as_it_is
        FROM candidate c JOIN t ON t.token = c.reference AND (t.n BETWEEN c.owner AND c.list_end OR t.n BETWEEN c.group_end + 1 AND c.select_end)
        WHERE c.use IN (SELECT use FROM candidate WHERE in_key GROUP BY use HAVING bool_and(reference = ANY (items)))
          AND c.reference <> ALL (CASE WHEN c.items && '{ROLLUP, CUBE, SETS}' THEN c.mentioned ELSE c.items END))
    SELECT jsonb_object_agg(n, text) FROM (
        SELECT t.n, t.token || string_agg(DISTINCT ', ' || CASE WHEN as_it_is THEN reference ELSE format('((%s)::text)', reference) END, '')
        FROM needed JOIN t ON t.n = needed.group_end GROUP BY t.n, t.token
        UNION ALL
        SELECT n, format('((%s)::text)::%s', reference, type) || CASE
                   WHEN (SELECT t.clause = 'SELECT' AND t.depth = s.depth AND next.token IN (',', 'FROM')
                         FROM t JOIN t s ON s.n = t.owner JOIN t next ON next.n = t.n + 1 WHERE t.n = needed.n)
                   THEN ' AS ' || substring(reference FROM pgrank.identifier_pattern() || '$') ELSE '' END
        FROM needed WHERE NOT as_it_is) edit (n, text)));
