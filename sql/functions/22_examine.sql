-- Having PostgreSQL read an expression, in a schema that is made for it and undone.

-- Parses an expression over a scratch copy of the source's columns: under the given settings if it is as
-- the user typed it, and with NULL if it is in normal form. With keys it is an item of a query grouped by them.
-- The result is that of describing a column, and:
--
--   sql        the normal form: names qualified, literals as the daemon prints them, casts spelt out
--   uses       the source columns that it reads
--   schemas    see pgrank.function_schemas
--   tree       the parse tree as text, which names its functions and operators by OID
--   mutable    whether it can change while the row does not; NULL with keys or settings
CREATE OR REPLACE FUNCTION pgrank.examine_under(settings jsonb, source jsonb, expression text, keys text[]) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET timezone = 'UTC' SET datestyle = 'ISO, MDY' SET intervalstyle = postgres SET extra_float_digits = 3 SET bytea_output = hex
SET lc_monetary = 'C' SET xmloption = content SET array_nulls = on
SET standard_conforming_strings = on SET transform_null_equals = off SET quote_all_identifiers = off
SET client_min_messages = warning SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    pinned CONSTANT jsonb := (SELECT jsonb_object_agg(name, current_setting(name)) FROM jsonb_object_keys(settings) name);
    copy text := format('"pgrank scratch".%I', (parse_ident(source ->> 'name'))[2]);
    mentioned text[] := ARRAY(
        SELECT unnest(parse_ident(token))::name FROM unnest(pgrank.tokens(concat_ws(' ', VARIADIC expression || keys))) token
        WHERE token ~ format('^%1$s(\.%1$s)*$', pgrank.identifier_pattern()));
    -- Stands in for the source's default collation where that is not this database's.
    stand_in text := CASE WHEN pgrank.foreign_locale(source) IS NOT NULL THEN '"pgrank scratch".source_default' END;
    query text;
    creation text;
    trial refcursor;
    rule pg_catalog.pg_rewrite;
    examined jsonb;
BEGIN
    CREATE SCHEMA "pgrank scratch";
    IF stand_in IS NOT NULL THEN
        CREATE COLLATION "pgrank scratch".source_default FROM pg_catalog."C";
    END IF;
    -- A partitioned table needs no files.
    EXECUTE format('CREATE TABLE %s (%s) PARTITION BY LIST ("pgrank part")', copy, (
        SELECT concat_ws(', ', '"pgrank part" boolean', string_agg(format('%I %s%s', name, held ->> 'type', ' COLLATE ' ||
                   coalesce(CASE WHEN held ->> 'collation' = 'pg_catalog."default"' THEN stand_in END, held ->> 'collation')), ', '))
        FROM jsonb_object_keys(source -> 'columns') name, pgrank.storable_column(source, name) held
        WHERE name = ANY (mentioned)));
    query := format('SELECT (%s) AS value%s FROM %s%s', expression,
        (SELECT string_agg(format(', (%s) AS key%s', key, n), '' ORDER BY n) FROM unnest(keys) WITH ORDINALITY k (key, n)), copy,
        (SELECT ' GROUP BY ' || string_agg((n + 1)::text, ', ') FROM generate_series(1, cardinality(keys)) n));
    creation := 'CREATE VIEW "pgrank scratch"."pgrank view" AS ' || query;
    IF settings IS NULL THEN
        EXECUTE creation;
    ELSE
        PERFORM pgrank.use_settings(settings);
        OPEN trial FOR EXECUTE query;  -- unlike EXECUTE, this refuses a second statement
        CLOSE trial;
        EXECUTE creation;
        PERFORM pgrank.use_settings(pinned);
    END IF;

    EXECUTE format('ALTER TABLE %s RENAME TO "pgrank row"', copy);
    SELECT * INTO STRICT rule FROM pg_rewrite WHERE ev_class = to_regclass('"pgrank scratch"."pgrank view"');
    examined := pgrank.describe_value(rule.ev_class, 1);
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

    IF settings IS NULL THEN
        examined := examined || jsonb_build_object('schemas', pgrank.function_schemas(
            pgrank.oids_in(examined ->> 'tree', 'funcid|opfuncid|aggfnoid'), pgrank.oids_in(examined ->> 'tree', 'consttype|resulttype|row_typeid')));
    END IF;
    IF settings IS NULL AND keys IS NULL THEN
        examined := examined || jsonb_build_object(
            'nullable', pgrank.can_give_null(examined ->> 'tree', ARRAY(
                SELECT attnum FROM pg_attribute
                WHERE attrelid = to_regclass('"pgrank scratch"."pgrank row"') AND source #> ARRAY['columns', attname::text, 'nullable'] = 'false')),
            'mutable', pgrank.is_mutable(source, examined));
    END IF;
    RAISE SQLSTATE 'PR000';  -- undoes all the above
EXCEPTION WHEN SQLSTATE 'PR000' THEN
    RETURN examined;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.examine(source jsonb, expression text, keys text[] DEFAULT NULL) RETURNS jsonb
LANGUAGE sql
RETURN pgrank.examine_under(NULL, source, expression, keys);

-- Tries an expression over the scratch copy as a partition key. That must be immutable, as an index's
-- predicate must, but can be of any length and is planned under the caller's search_path.
CREATE OR REPLACE FUNCTION pgrank.is_mutable(source jsonb, examined jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    creation CONSTANT text := format(
        'CREATE TABLE "pgrank scratch"."pgrank trial" (LIKE "pgrank scratch"."pgrank row") '
        'PARTITION BY LIST ((pg_catalog.num_nulls("pgrank part", %s)))', examined ->> 'sql');
BEGIN
    IF examined -> 'schemas' <> '[]' THEN  -- planning can read the body of a user's function
        PERFORM set_config('search_path', pgrank.search_path(pgrank.user_schemas(source, examined -> 'schemas')), true);
    END IF;
    EXECUTE creation;
    RETURN false;
EXCEPTION WHEN invalid_object_definition THEN
    RETURN true;
END
$$;

-- A column of a view, as source/describe.sql would have it at many times the cost.
CREATE OR REPLACE FUNCTION pgrank.describe_value(view regclass, number integer) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    value pg_attribute := (SELECT a FROM pg_attribute a WHERE (a.attrelid, a.attnum) = (view, number));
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
