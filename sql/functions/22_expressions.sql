-- Judging whether an index can keep an expression's value right.

-- Refuses what reads anything but the columns of one row or, if grouped, of one group's rows.
CREATE OR REPLACE FUNCTION pgrank.check_form(tree text, grouped boolean, foreign_locale boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF tree LIKE '%:hasSubLinks true%' THEN
        PERFORM pgrank.refuse_changing('it has a subquery');
    ELSIF tree LIKE '%:hasWindowFuncs true%' THEN
        PERFORM pgrank.refuse('windowing_error', 'a window function depends on other rows',
            'Every ranked row has rank, dense_rank and row_number already. Use other window functions when you query the index.');
    ELSIF tree LIKE '%:hasTargetSRFs true%' THEN
        PERFORM pgrank.refuse('feature_not_supported', 'a set-returning function makes several values of one row',
            'Keep those values in a table of their own, and index that.');
    ELSIF tree LIKE '%:hasAggs true%' AND NOT grouped THEN
        PERFORM pgrank.refuse('grouping_error', 'an aggregate belongs in the --select of an index that has --group-by',
            'Write, say, --group-by player_id --select ''sum(points) AS points''. To filter on a total, use --having.');
    ELSIF tree LIKE ANY ('{%:varattno 0%, %:varattno -%}') THEN
        PERFORM pgrank.refuse('feature_not_supported', 'a system column or a whole row is not replicated as such', 'Name the table''s own columns.');
    ELSIF foreign_locale THEN
        PERFORM pgrank.check_default_collation(tree);
    END IF;
END
$$;

-- Refuses what would use this database's default collation, where the source has another.
CREATE OR REPLACE FUNCTION pgrank.check_default_collation(tree text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF tree ~ ':(sortClause|orderClause|aggorder) \(' AND tree ~ '\{TARGETENTRY :expr \{\w+ [^{}]*:(opcollid|funccollid) 100 ' OR EXISTS (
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

-- Refuses what only an index on a query can keep. When an index is created, that is what it then becomes.
CREATE OR REPLACE FUNCTION pgrank.refuse_changing(cause text) RETURNS void
LANGUAGE sql
RETURN pgrank.refuse('42PR0', cause || ', so it can change while the row does not',
    'If a function is yours and depends only on its arguments, declare it IMMUTABLE. Otherwise define the index again, with --or-replace.');

CREATE OR REPLACE FUNCTION pgrank.refuse_clock(cause text) RETURNS void
LANGUAGE sql
RETURN pgrank.refuse('invalid_object_definition', cause, 'Write now() or CURRENT_DATE, which move with the index''s clock, or a fixed date.');

CREATE OR REPLACE FUNCTION pgrank.refuse_volatile(p pg_proc) RETURNS void
LANGUAGE sql
RETURN CASE WHEN p.proname IN ('clock_timestamp', 'timeofday')
            THEN pgrank.refuse_clock(format('%s() is volatile, so it changes while the query runs', p.proname))
            ELSE pgrank.refuse('invalid_object_definition', format('%s() is volatile, so it can change while the row does not', p.proname),
                'Store its value in a column. If the function is yours and depends only on its arguments, declare it IMMUTABLE.') END;

CREATE OR REPLACE FUNCTION pgrank.refuse_frozen(literal text) RETURNS void
LANGUAGE sql
RETURN pgrank.refuse_clock(format('%s would stay at the moment when the index was defined', literal));

-- The strings in a text that have a word such as "now", each with the text as it would be without that word.
-- Parsing makes a constant of such a word. It was read as a time if another word cannot take its place.
CREATE OR REPLACE FUNCTION pgrank.moving_literals(typed text) RETURNS TABLE (literal text, without text)
LANGUAGE plpgsql AS $$
DECLARE
    moving CONSTANT text := '(?<![a-z])(now|today|yesterday|tomorrow)(?![a-z])';
    tokens CONSTANT text[] := pgrank.tokens(typed);
    i integer;
    value text;
BEGIN
    FOR i, literal IN SELECT n, token FROM unnest(tokens) WITH ORDINALITY t (token, n) WHERE pgrank.is_string(token) LOOP
        EXECUTE 'SELECT ' || literal INTO value;
        CONTINUE WHEN value !~* moving;
        without := array_to_string(tokens[:i - 1] || quote_literal(regexp_replace(value, moving, 'never', 'gi')) || tokens[i + 1:], '');
        RETURN NEXT;
    END LOOP;
END
$$;

-- A column computed from each source row; see 24_layout.sql. Refuses an expression that can change on its own.
CREATE OR REPLACE FUNCTION pgrank.plan_expression(source jsonb, expression text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    examined jsonb := pgrank.examine(source, expression);
    culprit pg_proc;
BEGIN
    IF (examined -> 'mutable')::boolean THEN
        SELECT * INTO culprit FROM pg_proc p WHERE p.oid = ANY (pgrank.oids_in(examined ->> 'tree', 'funcid|opfuncid')) AND p.provolatile <> 'i'
        ORDER BY p.provolatile DESC LIMIT 1;
        PERFORM pgrank.refuse_volatile(culprit) WHERE culprit.provolatile = 'v';
        PERFORM pgrank.refuse_changing(coalesce(culprit.proname || '()', 'the expression') || ' is not immutable');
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
    moving record;
    operators oid[];
    examined jsonb;
BEGIN
    IF EXISTS (SELECT FROM unnest(pgrank.tokens(typed)) token WHERE lower(token) IN ('select', 'table')) THEN
        PERFORM pgrank.refuse_changing('it has a subquery');  -- before PostgreSQL can complain that its table is not in the target
    END IF;
    examined := pgrank.examine_under(settings, source, typed, keys);
    PERFORM pgrank.check_literals(source -> 'session', typed, examined);

    FOR moving IN SELECT * FROM pgrank.moving_literals(typed) LOOP
        BEGIN
            PERFORM pgrank.examine_under(settings, source, moving.without, keys);
        EXCEPTION
            WHEN invalid_datetime_format THEN
                PERFORM pgrank.refuse_frozen(moving.literal);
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
