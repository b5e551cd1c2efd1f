-- The literals whose meaning depends on a locale or a file of the server's: money and zone abbreviations.
--
-- The normal form has money as lc_monetary = C prints it. So '$10.00' is 1,000 of the smallest unit,
-- which are 1,000 yen. A definition with such a literal records its author's `money_scale`.

-- Whether one of some types is money, or holds it at any depth.
CREATE OR REPLACE FUNCTION pgrank.holds_money(types oid[]) RETURNS boolean
LANGUAGE sql STABLE
RETURN 'money'::regtype IN (
    WITH RECURSIVE part (type) AS (
        SELECT unnest(types)
        UNION
        SELECT unnest(ARRAY[t.typbasetype, t.typelem]
                      || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid)
                      || ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)))
        FROM part p JOIN pg_type t ON t.oid = p.type)
    SELECT type FROM part);

-- The strings of an expression that match a pattern.
CREATE OR REPLACE FUNCTION pgrank.strings(sql text, pattern text) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT token FROM unnest(pgrank.tokens(sql)) token WHERE pgrank.is_string(token) AND token ~ pattern);

-- Whether an examined expression has an amount of money other than zero, which is the same in any locale.
CREATE OR REPLACE FUNCTION pgrank.has_amount(examined jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN examined ->> 'sql' ~ '\$(?!0\.00)\d' AND pgrank.holds_money(pgrank.oids_in(examined ->> 'tree', 'consttype'));
END
$$;

-- Refuses an expression as the user typed it, if it needs a setting of the session's that this server lacks.
CREATE OR REPLACE FUNCTION pgrank.check_literals(session jsonb, typed text, examined jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    lacking CONSTANT text[] := pgrank.lacking_settings(session);
BEGIN
    IF lacking = '{}' THEN
        RETURN;
    ELSIF 'lc_monetary' = ANY (lacking) AND pgrank.has_amount(examined)
          AND (session -> 'money_scale' <> '2' OR pgrank.strings(typed, '[.,]\d|\d[.,]') <> '{}') THEN
        PERFORM pgrank.refuse('invalid_parameter_value',
            format('the source reads money by the locale %s, which the target''s server lacks', session -> 'settings' ->> 'lc_monetary'),
            'Install that locale on the target''s server, or keep the amount in a column of type numeric.');
    ELSIF 'timezone_abbreviations' = ANY (lacking) AND pgrank.strings(typed, '\d.*[A-Za-z]{2}') <> '{}'
          AND pgrank.oids_in(examined ->> 'tree', 'consttype') && '{timestamptz, timestamptz[], timetz, timetz[], tstzrange, tstzmultirange}'::regtype[]::oid[] THEN
        PERFORM pgrank.refuse('invalid_parameter_value',
            format('the source reads times by the timezone_abbreviations %s, which the target''s server lacks', session -> 'settings' ->> 'timezone_abbreviations'),
            'Write the time in numbers, as in ''2026-01-31 12:00+05:30''.');
    END IF;
END
$$;

-- The offsets in a set of zone abbreviations, by abbreviation. NULL names the set that the daemon has here.
-- The result is NULL if this server lacks the set.
CREATE OR REPLACE FUNCTION pgrank.abbreviations(set_name text) RETURNS jsonb
LANGUAGE plpgsql SET timezone_abbreviations = 'Default' SET timezone = 'UTC' AS $$
BEGIN
    PERFORM set_config('timezone_abbreviations', set_name, true);
    RETURN (SELECT jsonb_object_agg(abbrev, utc_offset) FROM pg_timezone_abbrevs);
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN NULL;
END
$$;

-- Refuses AT TIME ZONE and its kin with an abbreviation that the daemon would take for another zone.
-- They look it up for each row, so no normal form can hold its meaning.
CREATE OR REPLACE FUNCTION pgrank.check_zones(session jsonb, examined jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    theirs jsonb;
    ours jsonb;
    zone text;
BEGIN
    IF session IS NULL OR examined ->> 'sql' !~ 'AT TIME ZONE|\m(timezone|date_trunc|make_timestamptz)\(' THEN
        RETURN;
    END IF;
    theirs := pgrank.abbreviations(session -> 'settings' ->> 'timezone_abbreviations');
    ours := pgrank.abbreviations(NULL);
    SELECT min(word) INTO zone FROM unnest(pgrank.strings(examined ->> 'sql', '')) literal, upper(pgrank.inside(literal) COLLATE "C") word
    WHERE word NOT IN ('UTC', 'GMT') AND theirs -> word IS DISTINCT FROM ours -> word;
    IF zone IS NOT NULL THEN
        PERFORM pgrank.refuse('invalid_object_definition',
            format('the zone %s depends on timezone_abbreviations, which the target does not have as the source does', zone),
            'Write the zone''s full name, as in AT TIME ZONE ''Asia/Kolkata''.');
    END IF;
END
$$;

-- Refuses a stored definition whose money was misread. One that records no money_scale was either
-- read with two decimals whatever the source has, or printed in its author's locale.
CREATE OR REPLACE FUNCTION pgrank.check_amounts(i pgrank.indexes, source jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    expression record;
    examined jsonb;
BEGIN
    FOR expression IN
        SELECT sql, keys FROM (
            SELECT i.definition ->> 'where', NULL
            UNION ALL
            SELECT unnest(pgrank.keys(i.definition -> 'group_by')), NULL::text[]
            UNION ALL
            SELECT s ->> 'sql', pgrank.keys(i.definition -> 'group_by') FROM jsonb_array_elements(i.definition -> 'select') s) e (sql, keys)
        WHERE strpos(sql, '$') > 0 AND NOT i.definition ? 'money_scale'
    LOOP
        examined := pgrank.examine(source, expression.sql, expression.keys);
        IF pgrank.has_amount(examined)
           AND (source -> 'session' -> 'money_scale' <> '2' OR pgrank.strings(expression.sql, '\$') <> pgrank.strings(examined ->> 'sql', '\$')) THEN
            PERFORM pgrank.refuse('invalid_object_definition',
                format('an earlier release read the money in %s without regard to the source''s lc_monetary', left(expression.sql, 200)),
                format('Run "replicator index drop %I", and create the index again.', pgrank.public_name(i.name)));
        END IF;
    END LOOP;
END
$$;

-- An expression in normal form, written for a session that has any settings and its author's money_scale.
CREATE OR REPLACE FUNCTION pgrank.print_expression(sql text, money_scale integer) RETURNS text
LANGUAGE sql STABLE SET lc_monetary = 'C' SET array_nulls = on
RETURN (
    SELECT string_agg(CASE
               WHEN NOT token ^@ '''' THEN token
               WHEN token ~ '^''-?\$' AND type = 'money'
               THEN format('%L::numeric', round(pgrank.inside(token)::money::numeric * shift, money_scale))
               WHEN token ~ '^''\{[^{]' AND type = 'money'
               THEN format('%L::numeric[]', ARRAY(SELECT round(m::numeric * shift, money_scale) FROM unnest(pgrank.inside(token)::money[]) m))
               WHEN strpos(token, '\') > 0 THEN 'E' || replace(token, '\', '\\')
               ELSE token END, '' ORDER BY n)
    FROM (SELECT token, n, CASE WHEN lead(token) OVER w = ':' THEN lead(token, 3) OVER w END AS type
          FROM unnest(pgrank.tokens(sql)) WITH ORDINALITY t (token, n) WINDOW w AS (ORDER BY n)) t,
         power(10.0, 2 - money_scale) shift);

-- Warns if a separate target would show an index's money otherwise than the source does.
CREATE OR REPLACE FUNCTION pgrank.review_money(session jsonb, layout jsonb) RETURNS void
LANGUAGE plpgsql SET lc_monetary = 'C' AS $$
BEGIN
    PERFORM set_config('lc_monetary', NULL, true);  -- the target's default
    IF session -> 'money_scale' <> pgrank.session() -> 'money_scale' AND NOT (SELECT target_is_source FROM pgrank.installation) THEN
        IF pgrank.holds_money(ARRAY(SELECT to_regtype(o ->> 'type')::oid FROM jsonb_array_elements(pgrank.with_columns(layout -> 'outputs', layout)) o)) THEN
            RAISE WARNING 'money has % decimals on the source and % on the target, where amounts will look larger or smaller',
                session -> 'money_scale', pgrank.session() -> 'money_scale'
                USING HINT = format('Set lc_monetary to %L for those who read the index.', session -> 'settings' ->> 'lc_monetary');
        END IF;
    END IF;
END
$$;
