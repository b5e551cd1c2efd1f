-- Cutting SQL text into pieces. PostgreSQL does the parsing; these only find where things begin and end.

-- Strings, possibly qualified names, and single characters. Each run of spaces and comments becomes one space.
CREATE OR REPLACE FUNCTION pgrank.tokens(sql text) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(
    SELECT CASE WHEN m[1] ~ '^(\s|--|/\*)' THEN ' ' ELSE m[1] END
    FROM regexp_matches(sql, concat_ws('|',
        '(?:\s|--[^\r\n]*|/\*(?:[^*]|\*+[^*/])*\*+/)+',
        '(?:[Uu]&)?''(?:[^'']|'''')*''',
        '[Ee]''(?:[^''\\]|''''|\\.)*''',
        '\$\w*\$(?:[^$]|\$(?!\w*\$))*\$\w*\$',
        format('%1$s(?:\.%1$s)*', pgrank.identifier_pattern()),
        '.'), 'g') m);

CREATE OR REPLACE FUNCTION pgrank.is_string(token text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN token ~ '^(([Ee]|[Uu]&)?''|\$).';

-- Tokens, with each outermost pair of brackets and all that is between them as one.
CREATE OR REPLACE FUNCTION pgrank.phrases(sql text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    tokens CONSTANT text[] := pgrank.tokens(sql);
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
        EXIT WHEN depth < 0 OR token IN ('''', '"');
        IF depth = 0 THEN
            phrases := phrases || array_to_string(phrase, '');
            phrase := '{}';
        END IF;
    END LOOP;
    IF depth <> 0 OR token IN ('''', '"') THEN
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
