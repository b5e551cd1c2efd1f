-- Finding where a query names its tables, so that others can be put in their place. PostgreSQL does the
-- parsing, and pgrank.examine_query refuses a query in which these functions have missed a table.

-- The tokens of a query, without the spaces.
--
--   gap        the space before the token, if there is one
--   owner      the number of the SELECT token that it belongs to
--   clause     the keyword that opened its clause
--   depth      how many brackets it is in
--   is_table   whether it stands where a table's name does. It may be the name of a WITH query.
CREATE OR REPLACE FUNCTION pgrank.query_tokens(query text)
RETURNS TABLE (n integer, gap text, token text, owner integer, clause text, depth integer, is_table boolean)
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    spaced CONSTANT text[] := pgrank.tokens(query);
    tokens CONSTANT text[] := array_remove(spaced, ' ');
    name CONSTANT text := format('^%1$s(\.%1$s){0,2}$', pgrank.identifier_pattern());
    selecting boolean := false;  -- the innermost brackets hold a SELECT
    listing boolean := false;    -- they hold a list of tables
    expecting boolean := true;   -- a table or a subquery can start here
    enclosing jsonb[];
    word text;
    before text := '(';
    after text;
BEGIN
    n := 0;
    depth := 0;
    gap := '';
    FOREACH token IN ARRAY spaced LOOP
        IF token = ' ' THEN
            gap := ' ';
            CONTINUE;
        END IF;
        n := n + 1;
        word := CASE WHEN (before = 'AS' OR before = '.' AND gap = '') AND token ~ name THEN '' ELSE upper(token COLLATE "C") END;  -- '' is no keyword
        after := coalesce(upper(tokens[n + 1] COLLATE "C"), '');
        is_table := false;
        IF word IN ('(', '[') THEN
            depth := depth + 1;
            enclosing[depth] := jsonb_build_array(owner, clause, selecting, listing);
            selecting := false;
            listing := expecting;
        ELSIF word IN (')', ']') AND depth > 0 THEN
            owner := enclosing[depth] ->> 0;
            clause := enclosing[depth] ->> 1;
            selecting := enclosing[depth] -> 2;
            listing := enclosing[depth] -> 3;
            depth := depth - 1;
            expecting := false;
        ELSIF word = 'SELECT' OR word IN ('WITH', 'VALUES') AND before = '(' OR word IN ('UNION', 'INTERSECT', 'EXCEPT')
              OR selecting AND (word IN ('WHERE', 'HAVING', 'WINDOW', 'LIMIT', 'OFFSET', 'FETCH')
                                OR word IN ('GROUP', 'ORDER') AND after = 'BY'
                                OR word = 'FROM' AND clause = 'SELECT' AND before <> 'DISTINCT') THEN
            owner := CASE WHEN word = 'SELECT' THEN n ELSE owner END;
            clause := word;
            selecting := selecting OR word = 'SELECT';
            listing := word = 'FROM';
            expecting := listing;
        ELSIF word = 'TABLE' OR listing AND word IN (',', 'JOIN') OR expecting AND word IN ('ONLY', 'LATERAL') THEN
            expecting := true;
        ELSE
            is_table := expecting AND after <> '(' AND token ~ name;
            expecting := false;
        END IF;
        RETURN NEXT;
        before := word;
        gap := '';
    END LOOP;
END
$$;

-- The places where a query names a table. `before` is the token before the name, and `alias` is what the rest
-- of the query knows the table by. The aliases are right only for a query that PostgreSQL has printed.
CREATE OR REPLACE FUNCTION pgrank.table_uses(query text)
RETURNS TABLE (n integer, name text, owner integer, before text, alias text, has_alias boolean, column_aliases text[])
LANGUAGE sql IMMUTABLE AS $$
    WITH t AS MATERIALIZED (
        SELECT *, lag(token) OVER w AS before, lead(token) OVER w AS next, lead(token, 2) OVER w AS second
        FROM pgrank.query_tokens(query) WINDOW w AS (ORDER BY n))
    SELECT u.n, u.token, u.owner, u.before,
           CASE WHEN has_alias THEN u.next ELSE substring(u.token FROM pgrank.identifier_pattern() || '$') END,
           has_alias,
           CASE WHEN has_alias AND u.second = '(' THEN ARRAY(
               SELECT token FROM t WHERE n > u.n + 2 AND n < (SELECT min(n) FROM t WHERE n > u.n AND token = ')') AND token <> ',' ORDER BY n) END
    FROM t u, coalesce(u.next COLLATE "C" ~ '^[a-z_"]', false) has_alias  -- keywords are printed in capitals
    WHERE u.is_table
    ORDER BY u.n
$$;

-- A query with other text in place of some tokens. `replacements` has that text by the token's number.
CREATE OR REPLACE FUNCTION pgrank.replace_tokens(query text, replacements jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (SELECT ltrim(string_agg(gap || nullif(coalesce(replacements ->> n::text, token), ''), '' ORDER BY n)) FROM pgrank.query_tokens(query));

-- A query as people save it, without its comments and its final semicolon. Refuses any other statement.
CREATE OR REPLACE FUNCTION pgrank.single_select(typed text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    unmarked CONSTANT text := CASE WHEN convert_to(left(typed, 1), 'UTF8') = decode('efbbbf', 'hex') THEN substr(typed, 2) ELSE typed END;
    statement CONSTANT text := ltrim(rtrim(array_to_string(pgrank.tokens(unmarked), ''), '; '));
    first CONSTANT text := upper(substring(statement FROM '^[( ]*(\w*)') COLLATE "C");
BEGIN
    IF octet_length(statement) > 65536 THEN
        PERFORM pgrank.refuse('program_limit_exceeded', 'the query is longer than 64 KiB', 'Move its parts into views.');
    ELSIF statement = '' THEN
        PERFORM pgrank.refuse('syntax_error', 'the query is empty', 'Give one SELECT.');
    ELSIF ';' = ANY (pgrank.tokens(statement)) THEN
        PERFORM pgrank.refuse('syntax_error', 'the query has a second statement after a semicolon', 'Give one SELECT, and nothing else.');
    ELSIF first NOT IN ('SELECT', 'WITH', 'TABLE', 'VALUES') THEN
        PERFORM pgrank.refuse('syntax_error', format('the query starts with "%s", and is no SELECT', left(statement, 40)),
            'Give one SELECT. Of a CREATE VIEW, give what follows AS.');
    ELSIF array_to_string(ARRAY(SELECT upper(left(token, 9) COLLATE "C") FROM pgrank.query_tokens(statement) ORDER BY n), ' ')
          ~ '[()] (INSERT INTO|DELETE FROM|MERGE INTO|UPDATE (\S+ ){1,4}SET) ' THEN
        PERFORM pgrank.refuse('feature_not_supported', 'the query writes to a table', 'Give a SELECT that only reads.');
    END IF;
    PERFORM pgrank.phrases(statement);  -- which refuses a bracket or a quote without its partner
    RETURN statement;
END
$$;

-- A printed query with the call "pgrank clock"() wherever it asks for the time.
CREATE OR REPLACE FUNCTION pgrank.with_one_clock(query text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN pgrank.replace_tokens(query, (
    WITH t AS MATERIALIZED (
        SELECT *, lag(token) OVER w AS before, lead(token) OVER w AS next, lead(token, 2) OVER w AS second
        FROM pgrank.query_tokens(query) WINDOW w AS (ORDER BY n))
    SELECT jsonb_object_agg(t.n + edit.shift, edit.text)
    FROM t
    LEFT JOIN (VALUES ('CURRENT_DATE', 'date'), ('CURRENT_TIMESTAMP', 'timestamptz'), ('LOCALTIMESTAMP', 'timestamp'),
                      ('CURRENT_TIME', 'timetz'), ('LOCALTIME', 'time')) keyword (token, type) USING (token),
    LATERAL (
        SELECT 0, '"pgrank clock"' WHERE token IN ('now', 'transaction_timestamp', 'statement_timestamp') AND (next, second) = ('(', ')')
        UNION ALL
        SELECT 0, format('CAST("pgrank clock"() AS %s%s', type, CASE WHEN next = '(' THEN '' ELSE ')' END) WHERE type IS NOT NULL
        UNION ALL
        SELECT 3, '))' WHERE type IS NOT NULL AND next = '('  -- after the one digit of a precision
        UNION ALL
        -- With one argument, age counts from midnight. An alias or a WITH query of that name is no call.
        SELECT 1, '(CAST("pgrank clock"() AS date), '
        WHERE (token, next) = ('age', '(')
          AND (SELECT (e.token, e.next) IS DISTINCT FROM (')', 'AS') OR t.clause <> 'WITH' FROM t e WHERE e.n > t.n + 1 AND e.depth = t.depth ORDER BY e.n LIMIT 1)
          AND NOT (clause = 'FROM' AND before ~ '^([a-z_")]|ORDINALITY)')
          AND (SELECT e.token FROM t e WHERE e.n > t.n + 1 AND (e.depth = t.depth OR (e.depth, e.token) = (t.depth + 1, ',')) ORDER BY e.n LIMIT 1) = ')'
    ) edit (shift, text)));

-- The clauses of a printed SELECT, by their first keywords. A set operation has the key UNION, whatever its kind.
CREATE OR REPLACE FUNCTION pgrank.clauses(query text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT jsonb_object_agg(CASE WHEN keyword IN ('INTERSECT', 'EXCEPT') THEN 'UNION' ELSE keyword END, regexp_replace(btrim(body), '^BY ', ''))
    FROM (SELECT coalesce(min(phrase) FILTER (WHERE opens), '') AS keyword, string_agg(phrase, '' ORDER BY n) FILTER (WHERE NOT opens) AS body
          FROM (SELECT *, count(*) FILTER (WHERE opens) OVER (ORDER BY n) AS number
                FROM (SELECT phrase, n, phrase = ANY ('{WITH, SELECT, FROM, WHERE, HAVING, WINDOW, ORDER, LIMIT, OFFSET, FETCH, UNION, INTERSECT, EXCEPT}')
                                        OR phrase = 'GROUP' AND lead(phrase, 2) OVER (ORDER BY n) = 'BY' AS opens
                      FROM unnest(pgrank.phrases(query)) WITH ORDINALITY p (phrase, n)) p) p
          GROUP BY number) c);

-- The items of a printed select list, each with its name as SQL writes it.
CREATE OR REPLACE FUNCTION pgrank.select_items(list text) RETURNS TABLE (n bigint, sql text, name text)
LANGUAGE sql IMMUTABLE AS $$
    SELECT n, coalesce(part[1], item), coalesce(part[2], substring(item FROM pgrank.identifier_pattern() || '$'))
    FROM unnest(pgrank.list_items(list)) WITH ORDINALITY l (item, n), regexp_match(item, format('^(.*) AS (%s)$', pgrank.identifier_pattern())) part
$$;

-- A printed query with other names for its tables, which keep their aliases.
CREATE OR REPLACE FUNCTION pgrank.rename_tables(query text, names jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN pgrank.replace_tokens(query, (
    SELECT jsonb_object_agg(n, concat_ws(' ', names ->> name, CASE WHEN NOT has_alias AND pgrank.parse_name(alias) <> (parse_ident(names ->> name))[2] THEN alias END))
    FROM pgrank.table_uses(query) WHERE names ->> name <> name));
