-- Cutting SQL text into pieces. PostgreSQL does the parsing; these only find where things begin and end.

-- The block comment or dollar-quoted string that a text starts with; NULL if it is never closed.
CREATE OR REPLACE FUNCTION pgrank.leading_block(sql text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET standard_conforming_strings = on AS $$
DECLARE
    delimiter text;
    depth integer := 0;
    size integer := 0;
    piece text;
BEGIN
    IF sql ^@ '$' THEN
        delimiter := left(sql, strpos(substr(sql, 2), '$') + 1);
        RETURN left(sql, nullif(strpos(substr(sql, length(delimiter) + 1), delimiter), 0) - 1 + 2 * length(delimiter));
    END IF;
    FOR piece IN SELECT m[1] FROM regexp_matches(sql, '/\*|\*/|[^/*]+|.', 'g') m LOOP
        size := size + length(piece);
        depth := depth + CASE piece WHEN '/*' THEN 1 WHEN '*/' THEN -1 ELSE 0 END;
        IF depth = 0 THEN
            RETURN left(sql, size);
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;

-- Splits a text into comments, strings, possibly qualified names, runs of spaces and single characters.
-- `plain_string` is the pattern of a string that has no prefix.
CREATE OR REPLACE FUNCTION pgrank.split_sql(sql text, plain_string text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET standard_conforming_strings = on AS $$
DECLARE
    pattern CONSTANT text := concat_ws('|',
        '\s+|--[^\r\n]*|/\*(?:[^*]|\*+[^*/])*\*+/',
        plain_string,
        '[Uu]&''(?:[^'']|'''')*''',
        '[Ee]''(?:(?:[^''\\]|''''|\\.)*'')?',  -- or its opening alone, if it is never closed
        '\$\w*\$(?:[^$]|\$(?!\w*\$))*\$\w*\$',
        format('%1$s(?:\.%1$s)*', pgrank.identifier_pattern()),
        '.');
    pieces text[] := '{}';
    start integer := 1;
    piece text;
    whole text;
BEGIN
    WHILE start <= length(sql) LOOP
        FOR piece IN SELECT m[1] FROM regexp_matches(substr(sql, start), pattern, 'g') m LOOP
            -- The pattern stops too early if a comment holds another, or a string holds another delimiter.
            whole := CASE WHEN piece LIKE '/*%/*%' OR piece LIKE '$_%'
                          THEN coalesce(pgrank.leading_block(substr(sql, start)), left(piece, 1)) ELSE piece END;
            pieces := pieces || whole;
            start := start + length(whole);
            EXIT WHEN whole <> piece;
        END LOOP;
    END LOOP;
    RETURN pieces;
END
$$;

-- Strings, possibly qualified names, and single characters. Each run of spaces and comments becomes one space.
CREATE OR REPLACE FUNCTION pgrank.tokens(sql text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET standard_conforming_strings = on AS $$
DECLARE
    tokens text[] := '{}';
    piece text;
BEGIN
    FOREACH piece IN ARRAY pgrank.split_sql(sql, '''(?:[^'']|'''')*''') LOOP
        IF piece !~ '^(\s|--|/\*)' THEN
            tokens := tokens || piece;
        ELSIF tokens[cardinality(tokens)] IS DISTINCT FROM ' ' THEN
            tokens := tokens || ' '::text;
        END IF;
    END LOOP;
    RETURN tokens;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.is_string(token text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN token ~ '^(([Ee]|[Uu]&)?''|\$).';

-- Tokens, with each outermost pair of brackets and all that is between them as one.
CREATE OR REPLACE FUNCTION pgrank.phrases(sql text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    tokens CONSTANT text[] := pgrank.tokens(sql);
    lone_quotes CONSTANT text[] := ARRAY['''', 'E''', 'e''', '"'];
    phrases text[] := '{}';
    phrase text[] := '{}';
    depth integer := 0;
    token text;
BEGIN
    FOREACH token IN ARRAY tokens LOOP
        IF token = ';' THEN
            PERFORM pgrank.refuse('syntax_error', format('"%s" has a semicolon, but a definition holds no statements', left(sql, 200)),
                'Write one expression, with no semicolon.');
        END IF;
        phrase := phrase || token;
        depth := depth + CASE WHEN token IN ('(', '[') THEN 1 WHEN token IN (')', ']') THEN -1 ELSE 0 END;
        EXIT WHEN depth < 0 OR token = ANY (lone_quotes);
        IF depth = 0 THEN
            phrases := phrases || array_to_string(phrase, '');
            phrase := '{}';
        END IF;
    END LOOP;
    IF depth <> 0 OR token = ANY (lone_quotes) THEN
        PERFORM pgrank.refuse('syntax_error', format('"%s" has a bracket or a quote without its partner', left(sql, 200)),
            'Close each one that is opened, and mind what the shell does to quotes.');
    END IF;
    RETURN phrases;
END
$$;

-- What is between a phrase's brackets.
CREATE OR REPLACE FUNCTION pgrank.inside(phrase text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN left(substr(phrase, 2), -1);

-- The items of a list, split at the commas outside quotes and brackets.
CREATE OR REPLACE FUNCTION pgrank.list_items(list text) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN array_remove(ARRAY(
    SELECT btrim(string_agg(phrase, '' ORDER BY n) FILTER (WHERE phrase <> ','))
    FROM (SELECT *, count(*) FILTER (WHERE phrase = ',') OVER (ORDER BY n) AS item
          FROM unnest(pgrank.phrases(list)) WITH ORDINALITY p (phrase, n)) p
    GROUP BY item
    HAVING bool_or(phrase NOT IN (',', ' '))
    ORDER BY item), NULL);
