-- A session is what decides how a user's SQL is read. A source's description has one under `session`.
--
--   schemas       those of its search_path that exist, pg_catalog among them
--   settings      the others that change what a literal or an expression means, by name
--   money_scale   how many decimals money has, which is stored as a count of the smallest unit

-- Keep in step with internal/database/session.sql.
CREATE OR REPLACE FUNCTION pgrank.read_session() RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'schemas', ARRAY(SELECT name FROM unnest(current_schemas(true)) name WHERE NOT starts_with(name, 'pg_temp_')),
    'money_scale', scale(1::money::numeric),
    'settings', jsonb_build_object(
        'array_nulls', current_setting('array_nulls'),
        'datestyle', current_setting('datestyle'),
        'intervalstyle', current_setting('intervalstyle'),
        'lc_monetary', CASE WHEN (-1234.567)::money::text = '-$1,234.57' THEN 'C' ELSE current_setting('lc_monetary') END,
        'standard_conforming_strings', current_setting('standard_conforming_strings'),
        'timezone_abbreviations', current_setting('timezone_abbreviations'),
        'transform_null_equals', current_setting('transform_null_equals'),
        'xmloption', current_setting('xmloption')));

CREATE OR REPLACE FUNCTION pgrank.read_session_without_money() RETURNS jsonb
LANGUAGE sql STABLE SET lc_monetary = 'C'
RETURN pgrank.read_session();

-- The caller's session. If the database's encoding lacks its currency sign, it cannot use money at all.
CREATE OR REPLACE FUNCTION pgrank.session() RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN pgrank.read_session();
EXCEPTION WHEN untranslatable_character OR character_not_in_repertoire THEN
    RETURN pgrank.read_session_without_money();
END
$$;

-- A table of this database, as the daemon would describe it to the user of a session.
CREATE OR REPLACE FUNCTION pgrank.describe_for(session jsonb, table_oid oid) RETURNS jsonb
LANGUAGE sql STABLE
SET timezone = 'UTC' SET datestyle = 'ISO, YMD' SET intervalstyle = postgres SET extra_float_digits = 3 SET bytea_output = hex
SET lc_monetary = 'C' SET standard_conforming_strings = on
RETURN pgrank.describe(table_oid) || jsonb_build_object('session', session);

-- Two JSON arrays of schemas, either of which may be NULL, as one that has each schema once.
CREATE OR REPLACE FUNCTION pgrank.join_schemas(first jsonb, second jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN to_jsonb(ARRAY(
    SELECT name FROM jsonb_array_elements_text(coalesce(first, '[]') || coalesce(second, '[]')) WITH ORDINALITY s (name, n)
    GROUP BY name ORDER BY min(n)));

-- A JSON array of schemas as a value of search_path.
CREATE OR REPLACE FUNCTION pgrank.search_path(schemas jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN array_to_string(ARRAY(SELECT quote_ident(name) FROM jsonb_array_elements_text(schemas) name) || 'pg_temp'::text, ', ');

-- Changes settings until the transaction ends or is undone. Its own names are bound when it is made,
-- so it can be called under any search_path.
CREATE OR REPLACE FUNCTION pgrank.use_settings(settings jsonb) RETURNS bigint
LANGUAGE sql
RETURN (SELECT count(set_config(key, value, true)) FROM jsonb_each_text(settings) WHERE value <> current_setting(key));

-- Those of a session's settings that name a locale or a file which this server lacks.
CREATE OR REPLACE FUNCTION pgrank.lacking_settings(session jsonb) RETURNS text[]
LANGUAGE plpgsql SET lc_monetary = 'C' SET timezone_abbreviations = 'Default' AS $$
DECLARE
    lacking text[] := '{}';
    name text;
BEGIN
    FOREACH name IN ARRAY '{lc_monetary, timezone_abbreviations}'::text[] LOOP
        BEGIN
            PERFORM set_config(name, session -> 'settings' ->> name, true);
        EXCEPTION WHEN invalid_parameter_value THEN
            lacking := lacking || name;
        END;
    END LOOP;
    RETURN lacking;
END
$$;

-- What pgrank.examine_under needs to read as a session does, as far as this server can.
CREATE OR REPLACE FUNCTION pgrank.reading_settings(session jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (session -> 'settings') - pgrank.lacking_settings(session)
           - 'standard_conforming_strings'::text  -- see pgrank.conforming
           || jsonb_build_object('search_path', pgrank.search_path(session -> 'schemas'));
END
$$;

-- A session's SQL, written so that it means the same with standard_conforming_strings on.
CREATE OR REPLACE FUNCTION pgrank.conforming(session jsonb, sql text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN session -> 'settings' ->> 'standard_conforming_strings' = 'on' THEN sql ELSE (
    SELECT string_agg(CASE WHEN piece ^@ '''' AND strpos(piece, '\') > 0 THEN ' E' ELSE '' END || piece, '' ORDER BY n)
    FROM unnest(pgrank.split_sql(sql, '''(?:[^''\\]|''''|\\.)*''')) WITH ORDINALITY p (piece, n)) END;

-- The qualified name of the collation that a session means by a name; NULL if there is none.
CREATE OR REPLACE FUNCTION pgrank.find_collation(session jsonb, typed text) RETURNS text
LANGUAGE sql STRICT SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT set_config('search_path', pgrank.search_path(session -> 'schemas'), true);
    SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = to_regcollation(typed);
END;
