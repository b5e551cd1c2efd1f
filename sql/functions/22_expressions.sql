-- Judging whether an index can keep an expression's value right.

-- Refuses what reads anything but the columns of one row or, if grouped, of one group's rows.
CREATE OR REPLACE FUNCTION pgrank.check_form(tree text, grouped boolean, foreign_locale boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF tree LIKE '%:hasSubLinks true%' THEN
        PERFORM pgrank.refuse_subquery();
    ELSIF tree LIKE '%:hasWindowFuncs true%' THEN
        PERFORM pgrank.refuse('windowing_error', 'a window function depends on other rows',
            'Every ranked row has rank, dense_rank and row_number already. Use other window functions when you query the index.');
    ELSIF tree LIKE '%:hasTargetSRFs true%' THEN
        PERFORM pgrank.refuse('feature_not_supported', 'a set-returning function makes several values of one row',
            'Keep those values in a table of their own, and index that.');
    ELSIF tree LIKE '%:hasAggs true%' AND NOT grouped THEN
        PERFORM pgrank.refuse('grouping_error', 'an aggregate belongs in the --select of an index that has --group-by',
            'Write, say, --group-by player_id --select ''sum(points) AS points''. To filter on a total, query the index.');
    ELSIF tree LIKE ANY ('{%:varattno 0%, %:varattno -%}') THEN
        PERFORM pgrank.refuse('feature_not_supported', 'a system column or a whole row is not replicated as such', 'Name the table''s own columns.');
    ELSIF foreign_locale AND EXISTS (
        SELECT FROM string_to_table(tree, '{') node
        WHERE node ~ ':inputcollid 100 ' AND NOT EXISTS (
            SELECT FROM pg_proc p WHERE p.oid = ANY (pgrank.oids_in(node, 'funcid|opfuncid'))
              AND p.proname ~ '^(texteq|textne|textcat|timezone|date_trunc|date_part|extract|jsonb?_.*)$')) THEN
        PERFORM pgrank.refuse('collation_mismatch',
            'it works on text that comes from no text column, under a default collation that differs between the source and the target',
            'Give that text a collation, as in lower((data ->> ''name'') COLLATE "C").');
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.refuse_subquery() RETURNS void
LANGUAGE sql
RETURN pgrank.refuse('feature_not_supported', 'a subquery reads rows whose changes the index does not follow',
    'Keep what it would find in a column of this table, or join when you query the index.');

CREATE OR REPLACE FUNCTION pgrank.refuse_mutable(tree text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    culprit pg_proc := (SELECT p FROM pg_proc p WHERE p.oid = ANY (pgrank.oids_in(tree, 'funcid|opfuncid')) AND p.provolatile <> 'i'
                        ORDER BY p.pronargs LIMIT 1);
BEGIN
    IF tree ~ '\{SQLVALUEFUNCTION' OR culprit.pronargs = 0 AND culprit.prorettype = 'timestamptz'::regtype THEN
        PERFORM pgrank.refuse_clock('it depends on the clock or the session');
    ELSIF 'timestamptz'::regtype = ANY (culprit.proargtypes::oid[] || culprit.prorettype) AND culprit.proname <> 'to_char' THEN
        PERFORM pgrank.refuse('invalid_object_definition', 'it depends on the session''s time zone',
            'Name the zone first, as in (played_at AT TIME ZONE ''UTC'')::date or date_trunc(''week'', played_at AT TIME ZONE ''UTC''). '
            'Keep a date from becoming a timestamptz: write date_trunc(''month'', day::timestamp), and compare with a plain ''2026-01-31''.');
    ELSIF culprit.provolatile = 'v' THEN
        PERFORM pgrank.refuse('invalid_object_definition', format('%s() is volatile, so it can change while the row does not', culprit.proname),
            'Store its value in a column. If the function is yours and depends only on its arguments, declare it IMMUTABLE.');
    END IF;
    PERFORM pgrank.refuse('invalid_object_definition',
        format('%s is not immutable: it depends on settings or on other tables', coalesce(culprit.proname || '()', 'a cast to or from text')),
        'Join text with ||, take dates apart with extract, and format values when you query the index.');
END
$$;

CREATE OR REPLACE FUNCTION pgrank.refuse_clock(cause text) RETURNS void
LANGUAGE sql
RETURN pgrank.refuse('invalid_object_definition', cause,
    'Write a fixed date, partition by a calendar period, or filter on a flag column that a scheduled UPDATE sets.');

-- A column computed from each source row; see 24_layout.sql. Refuses an expression that can change on its own.
CREATE OR REPLACE FUNCTION pgrank.plan_expression(source jsonb, expression text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    examined jsonb := pgrank.examine(source, expression);
BEGIN
    IF (examined -> 'mutable')::boolean THEN
        PERFORM pgrank.refuse_mutable(examined ->> 'tree');
    END IF;
    PERFORM pgrank.check_zones(source -> 'session', examined);
    RETURN examined - '{tree, mutable}'::text[] || jsonb_build_object('role', 'computed', 'sql', expression, 'formula', expression);
END
$$;

-- The normal form of an expression as the user typed it, which means the same in any session.
CREATE OR REPLACE FUNCTION pgrank.normalize_expression(source jsonb, typed text, keys text[]) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    settings CONSTANT jsonb := pgrank.reading_settings(source -> 'session');
    moving CONSTANT text := '(?<![a-z])(now|today|yesterday|tomorrow)(?![a-z])';
    tokens text[] := pgrank.tokens(typed);
    i integer;
    literal text;
    operators oid[];
    examined jsonb;
BEGIN
    IF 'select' = ANY (SELECT lower(token) FROM unnest(tokens) token) THEN
        PERFORM pgrank.refuse_subquery();  -- before PostgreSQL can complain that its table is not in the target
    END IF;
    examined := pgrank.examine_under(settings, source, typed, keys);
    PERFORM pgrank.check_literals(source -> 'session', typed, examined);

    -- Such a word is a constant by now. It was read as a time if another word cannot take its place.
    FOR i IN SELECT n FROM unnest(tokens) WITH ORDINALITY t (token, n) WHERE pgrank.is_string(token) LOOP
        EXECUTE 'SELECT ' || tokens[i] INTO literal;
        CONTINUE WHEN literal !~* moving;
        BEGIN
            PERFORM pgrank.examine_under(settings, source,
                array_to_string(tokens[:i - 1] || quote_literal(regexp_replace(literal, moving, 'never', 'gi')) || tokens[i + 1:], ''), keys);
        EXCEPTION
            WHEN invalid_datetime_format THEN
                PERFORM pgrank.refuse_clock(format('%s would stay at the moment when the index was defined', tokens[i]));
            WHEN data_exception OR grouping_error THEN
                NULL;
        END;
    END LOOP;

    -- Some syntax has no place for an operator's schema, and would then find another operator.
    operators := pgrank.oids_in(examined ->> 'tree', 'opno');
    IF 16384 <= ANY (operators) AND operators <> pgrank.oids_in(pgrank.examine(source, examined ->> 'sql', keys) ->> 'tree', 'opno') THEN
        PERFORM pgrank.refuse('feature_not_supported', 'NULLIF, IS DISTINCT FROM and CASE x WHEN cannot name an extension''s operator',
            'Compare with = or <>, as in CASE WHEN x = y.');
    END IF;
    RETURN examined ->> 'sql';
END
$$;
