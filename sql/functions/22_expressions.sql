-- Having PostgreSQL read an expression, and judging whether an index can keep its value right.

-- Parses an expression over a scratch copy of the source's columns, in the caller's search_path.
-- With keys it is an item of a query grouped by them; without, it is tried as an index predicate too.
-- The result is that of describing a column, and:
--
--   sql        the normal form: names qualified, literals in UTC, casts spelt out
--   uses       the source columns that it reads
--   tree       the parse tree as text, which names its functions and operators by OID
--   mutable    whether it can change while the row does not; NULL with keys
CREATE OR REPLACE FUNCTION pgrank.examine(source jsonb, expression text, keys text[] DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql
SET timezone = 'UTC' SET datestyle = 'ISO, MDY' SET intervalstyle = postgres SET extra_float_digits = 3 SET bytea_output = hex
SET standard_conforming_strings = on SET transform_null_equals = off SET quote_all_identifiers = off
SET client_min_messages = warning SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    copy text := format('"pgrank scratch".%I', (parse_ident(source ->> 'name'))[2]);
    mentioned text[] := ARRAY(
        SELECT unnest(parse_ident(token))::name FROM unnest(pgrank.tokens(concat_ws(' ', VARIADIC expression || keys))) token
        WHERE token ~ format('^%1$s(\.%1$s)*$', pgrank.identifier_pattern()));
    -- Stands in for the source's default collation where that is not this database's.
    stand_in text := CASE WHEN pgrank.foreign_locale(source) IS NOT NULL THEN '"pgrank scratch".source_default' END;
    query text;
    trial refcursor;
    rule pg_catalog.pg_rewrite;
    examined jsonb;
    mutable boolean;
BEGIN
    CREATE SCHEMA "pgrank scratch";
    CREATE COLLATION "pgrank scratch".source_default FROM pg_catalog."C";
    -- A partitioned table needs no files.
    EXECUTE format('CREATE TABLE %s (%s) PARTITION BY LIST ("pgrank part")', copy, (
        SELECT concat_ws(', ', '"pgrank part" boolean', string_agg(format('%I %s%s', name, held ->> 'type', ' COLLATE ' ||
                   coalesce(CASE WHEN held ->> 'collation' = 'pg_catalog."default"' THEN stand_in END, held ->> 'collation')), ', '))
        FROM jsonb_object_keys(source -> 'columns') name, pgrank.storable_column(source, name) held
        WHERE name = ANY (mentioned)));
    query := format('SELECT (%s) AS value%s FROM %s%s', expression,
        (SELECT string_agg(format(', (%s) AS key%s', key, n), '' ORDER BY n) FROM unnest(keys) WITH ORDINALITY k (key, n)), copy,
        (SELECT ' GROUP BY ' || string_agg((n + 1)::text, ', ') FROM generate_series(1, cardinality(keys)) n));
    OPEN trial FOR EXECUTE query;  -- unlike EXECUTE, this refuses a second statement
    CLOSE trial;
    EXECUTE 'CREATE VIEW "pgrank scratch"."pgrank view" AS ' || query;

    SET LOCAL search_path = pg_catalog, pg_temp;
    EXECUTE format('ALTER TABLE %s RENAME TO "pgrank row"', copy);
    SELECT * INTO STRICT rule FROM pg_rewrite WHERE ev_class = to_regclass('"pgrank scratch"."pgrank view"');
    examined := pgrank.describe_value(rule.ev_class);
    examined := examined || jsonb_build_object(
        'collation', CASE WHEN examined ->> 'collation' = stand_in THEN 'pg_catalog."default"' ELSE examined ->> 'collation' END,
        'sql', substring((SELECT string_agg(regexp_replace(token, '^"pgrank row"\.', ''), '' ORDER BY n)
                          FROM unnest(pgrank.tokens((pgrank.list_items(rtrim(pg_get_viewdef(rule.ev_class), ';')))[1])) WITH ORDINALITY t (token, n))
                         FROM '^SELECT (.*) AS value(?: FROM "pgrank scratch"\."pgrank row")?$'),
        'uses', ARRAY(SELECT a.attname FROM pg_depend d JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
                      WHERE (d.classid, d.objid, d.refclassid) = ('pg_rewrite'::regclass, rule.oid, 'pg_class'::regclass)
                        AND d.refobjid = to_regclass('"pgrank scratch"."pgrank row"') ORDER BY 1),
        'tree', rule.ev_action::text);
    PERFORM pgrank.check_form(examined ->> 'tree', keys IS NOT NULL, stand_in IS NOT NULL);

    IF keys IS NULL THEN
        BEGIN
            EXECUTE format('CREATE INDEX ON "pgrank scratch"."pgrank row" ("pgrank part") WHERE num_nulls(%s) = 0', examined ->> 'sql');
            mutable := false;
        EXCEPTION
            WHEN invalid_object_definition THEN
                mutable := true;
            WHEN program_limit_exceeded THEN
                IF SQLSTATE <> '54000' THEN
                    RAISE;
                END IF;
                mutable := false;  -- the predicate has passed, and is only too long for a row of pg_index
        END;
    END IF;
    RAISE SQLSTATE 'PR000';  -- undoes all the above
EXCEPTION WHEN SQLSTATE 'PR000' THEN
    RETURN examined || jsonb_build_object('mutable', mutable);
END
$$;

-- The first column of a view, as source/describe.sql would have it at many times the cost.
CREATE OR REPLACE FUNCTION pgrank.describe_value(view regclass) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    value pg_attribute := (SELECT a FROM pg_attribute a WHERE (a.attrelid, a.attnum) = (view, 1));
    base oid := value.atttypid;
    under oid;
BEGIN
    LOOP
        SELECT typbasetype INTO under FROM pg_type WHERE oid = base AND typtype = 'd';
        EXIT WHEN NOT FOUND;
        base := under;
    END LOOP;
    RETURN jsonb_build_object(
        'type', format_type(value.atttypid, value.atttypmod),
        'base_type', format_type(base, -1),
        'is_domain', base <> value.atttypid,
        'collation', (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = value.attcollation),
        'nullable', true);
END
$$;

-- The OIDs in a parse tree's fields whose names match a pattern.
CREATE OR REPLACE FUNCTION pgrank.oids_in(tree text, fields text) RETURNS oid[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT m[1]::oid FROM regexp_matches(tree, ':(?:' || fields || ') (\d+)', 'g') m ORDER BY 1);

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

-- False only if the value is sure not to be NULL, which makes for a faster index and spares a warning.
CREATE OR REPLACE FUNCTION pgrank.may_be_null(source jsonb, examined jsonb) RETURNS boolean
LANGUAGE sql STABLE
RETURN examined ->> 'sql' !~ '^COALESCE\(.*, \(?([0-9.]+|''[^'']*'')\)?(::[a-z ]+)?\)$' AND (
    EXISTS (SELECT FROM jsonb_array_elements_text(examined -> 'uses') name WHERE (source -> 'columns' -> name -> 'nullable')::boolean)
    OR split_part(examined ->> 'tree', ' :targetList ', 2) ~
       ':constisnull true|\{(?!(TARGETENTRY|VAR|CONST|RELABELTYPE|CASEWHEN|NULLTEST|(OP|FUNC|BOOL|CASE|COALESCE|MINMAX|COLLATE)EXPR) )'
    OR EXISTS (
        SELECT FROM pg_proc p
        WHERE p.oid = ANY (pgrank.oids_in(examined ->> 'tree', 'funcid|opfuncid')) AND NOT (
            p.pronamespace = 'pg_catalog'::regnamespace
            AND p.prorettype NOT IN ('time'::regtype, 'timetz'::regtype)  -- infinity has no time of day
            AND NOT EXISTS (SELECT FROM pg_type t WHERE t.oid = ANY (p.proargtypes) AND t.typcategory NOT IN ('B', 'D', 'N', 'S', 'T'))
            AND (p.proname IN ('abs', 'round', 'floor', 'ceil', 'length', 'lower', 'upper', 'date_trunc', 'timezone')
                 OR p.oid IN (SELECT oprcode::oid FROM pg_operator UNION ALL SELECT castfunc FROM pg_cast)))));

-- A column computed from each source row; see 24_layout.sql. Refuses an expression that can change on its own.
CREATE OR REPLACE FUNCTION pgrank.plan_expression(source jsonb, expression text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    examined jsonb := pgrank.examine(source, expression);
BEGIN
    IF (examined -> 'mutable')::boolean THEN
        PERFORM pgrank.refuse_mutable(examined ->> 'tree');
    END IF;
    RETURN examined - '{tree, mutable}'::text[] || jsonb_build_object(
        'role', 'computed', 'sql', expression, 'formula', expression, 'nullable', pgrank.may_be_null(source, examined));
END
$$;

-- The normal form of an expression as the user typed it, which means the same in any session.
CREATE OR REPLACE FUNCTION pgrank.normalize_expression(source jsonb, typed text, keys text[]) RETURNS text
LANGUAGE plpgsql SET standard_conforming_strings = on AS $$
DECLARE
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
    examined := pgrank.examine(source, typed, keys);

    -- Such a word is a constant by now. It was read as a time if another word cannot take its place.
    FOR i IN SELECT n FROM unnest(tokens) WITH ORDINALITY t (token, n) WHERE pgrank.is_string(token) LOOP
        EXECUTE 'SELECT ' || tokens[i] INTO literal;
        CONTINUE WHEN literal !~* moving;
        BEGIN
            PERFORM pgrank.examine(source,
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
    IF 16384 <= ANY (operators) AND operators <> pgrank.operators_in(source, examined ->> 'sql', keys) THEN
        PERFORM pgrank.refuse('feature_not_supported', 'NULLIF, IS DISTINCT FROM and CASE x WHEN cannot name an extension''s operator',
            'Compare with = or <>, as in CASE WHEN x = y.');
    END IF;
    RETURN examined ->> 'sql';
END
$$;

CREATE OR REPLACE FUNCTION pgrank.operators_in(source jsonb, expression text, keys text[]) RETURNS oid[]
LANGUAGE sql SET search_path = pg_catalog, pg_temp
RETURN pgrank.oids_in(pgrank.examine(source, expression, keys) ->> 'tree', 'opno');
