-- Having PostgreSQL read a query, over empty tables that are made for it and undone.
--
-- `relations` are descriptions (see source/describe.sql), each with two more fields:
--
--   called    the name that the query has for it
--   renamed   the names that the query has for some columns, by their current names; may be absent
--
-- The table for the Nth is alone in the schema "pgrank scratch N", under its own name, which is its alias too.

CREATE OR REPLACE FUNCTION pgrank.scratch_schema(number bigint) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN format('"pgrank scratch %s"', number);

CREATE OR REPLACE FUNCTION pgrank.scratch_table(number bigint, relation jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN format('%s.%I', pgrank.scratch_schema(number), pgrank.parse_name(substring(relation ->> 'called' FROM pgrank.identifier_pattern() || '$'))::name);

-- A column whose type this database lacks is text here. It is refused later, if the query uses it.
CREATE OR REPLACE FUNCTION pgrank.make_scratch_table(number bigint, relation jsonb, default_collation text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE SCHEMA %s', pgrank.scratch_schema(number));
    EXECUTE format('CREATE TABLE %s (%s)', pgrank.scratch_table(number, relation), concat_ws(', ',
        (SELECT string_agg(format('%I %s', coalesce(relation -> 'renamed' ->> name, name), CASE
                    WHEN to_regtype(c ->> 'type') IS NULL THEN 'text'
                    WHEN c ->> 'collation' = 'pg_catalog."default"' THEN concat_ws(' COLLATE ', c ->> 'type', default_collation)
                    ELSE concat_ws(' COLLATE ', c ->> 'type', to_regcollation(c ->> 'collation')) END), ', ' ORDER BY c -> 'number')
         FROM jsonb_each(nullif(relation -> 'columns', 'null')) l (name, c)),
        (SELECT 'PRIMARY KEY (' || string_agg(quote_ident(coalesce(relation -> 'renamed' ->> name, name)), ', ') || ')'
         FROM jsonb_array_elements_text(CASE WHEN relation -> 'deferrable' = 'false' THEN relation -> 'primary_key' END) name)));
END
$$;

-- The query with the scratch tables in place of the tables that it qualifies, also where they qualify a column.
CREATE OR REPLACE FUNCTION pgrank.over_scratch_tables(query text, relations jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN pgrank.replace_tokens(query, (
    SELECT jsonb_object_agg(t.n, pgrank.scratch_table(number, relation) || CASE WHEN t.is_table THEN '' ELSE '.' || quote_ident(part[3]) END
                            ORDER BY cardinality(parse_ident(relation ->> 'called')))
    FROM (SELECT *, parse_ident(token) AS part FROM pgrank.query_tokens(query)
          WHERE token ~ format('^%1$s(\.%1$s)+$', pgrank.identifier_pattern()) OFFSET 0) t,
         jsonb_array_elements(relations) WITH ORDINALITY r (relation, number)
    WHERE CASE WHEN t.is_table THEN relation ->> 'called' = t.token ELSE cardinality(part) = 3 AND parse_ident(relation ->> 'name') = part[:2] END));

-- Parses a query: under the given settings if it is as the user typed it, and with NULL if PostgreSQL printed it.
--
--   sql       the normal form, in which tables and columns have their current names
--   uses      the names of the columns that it reads, by the relation's current name
--   whole     the relations of which it reads whole rows
--   outputs   [{name, type, base_type, is_domain, collation}]
--   tree      the parse tree as text
CREATE OR REPLACE FUNCTION pgrank.examine_query(settings jsonb, source jsonb, query text, relations jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET timezone = 'UTC' SET datestyle = 'ISO, MDY' SET intervalstyle = postgres SET extra_float_digits = 3 SET bytea_output = hex
SET lc_monetary = 'C' SET xmloption = content SET array_nulls = on
SET standard_conforming_strings = on SET transform_null_equals = off SET quote_all_identifiers = off
SET client_min_messages = warning SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    -- Stands in for the source's default collation where that is not this database's.
    stand_in CONSTANT text := CASE WHEN pgrank.foreign_locale(source) IS NOT NULL THEN '"pgrank scratch".source_default' END;
    reading CONSTANT jsonb := coalesce(settings, '{}') || jsonb_build_object('search_path', concat_ws(', ',
        (SELECT string_agg(pgrank.scratch_schema(number), ', ') FROM jsonb_array_elements(relations) WITH ORDINALITY r (relation, number)
         WHERE cardinality(parse_ident(relation ->> 'called')) = 1),
        coalesce(regexp_replace(settings ->> 'search_path', '^pg_catalog, ', ''), 'pg_temp')));
    pinned CONSTANT jsonb := (SELECT jsonb_object_agg(name, current_setting(name)) FROM jsonb_object_keys(reading) name);
    -- Within another query, every release of PostgreSQL prints a column with its table's alias.
    wrapped CONSTANT text := format('SELECT * FROM (%s) "pgrank query"', pgrank.over_scratch_tables(query, relations));
    trial_query CONSTANT text := format('SELECT WHERE false AND EXISTS (%s)', wrapped);
    creation CONSTANT text := 'CREATE VIEW "pgrank scratch"."pgrank view" AS ' || wrapped;
    trial refcursor;
    renaming text;
    rule pg_catalog.pg_rewrite;
    examined jsonb;
BEGIN
    CREATE SCHEMA "pgrank scratch";
    IF stand_in IS NOT NULL THEN
        CREATE COLLATION "pgrank scratch".source_default FROM pg_catalog."C";
    END IF;
    PERFORM pgrank.make_scratch_table(number, relation, stand_in) FROM jsonb_array_elements(relations) WITH ORDINALITY r (relation, number);
    PERFORM pgrank.use_settings(reading);
    OPEN trial FOR EXECUTE trial_query;  -- unlike EXECUTE, this refuses a second statement
    CLOSE trial;
    EXECUTE creation;
    PERFORM pgrank.use_settings(pinned);

    FOR renaming IN
        SELECT format('ALTER TABLE %s RENAME %I TO %I', pgrank.scratch_table(number, relation), given, name)
        FROM jsonb_array_elements(relations) WITH ORDINALITY r (relation, number), jsonb_each_text(relation -> 'renamed') c (name, given)
    LOOP
        EXECUTE renaming;
    END LOOP;
    SELECT * INTO STRICT rule FROM pg_rewrite WHERE ev_class = to_regclass('"pgrank scratch"."pgrank view"');
    PERFORM pgrank.check_clauses(rule.ev_action::text);
    PERFORM pgrank.check_all_copied(rule.ev_action::text, rule.ev_class);
    examined := pgrank.read_scratch_view(rule, relations) || jsonb_build_object('tree', rule.ev_action::text, 'outputs', (
        SELECT coalesce(jsonb_agg(value || jsonb_build_object('name', attname, 'collation', CASE
                   WHEN value ->> 'collation' = stand_in THEN 'pg_catalog."default"' ELSE value ->> 'collation' END) ORDER BY attnum), '[]')
        FROM pg_attribute, pgrank.describe_value(attrelid, attnum) value WHERE attrelid = rule.ev_class));
    RAISE SQLSTATE 'PR000';  -- undoes all the above
EXCEPTION WHEN SQLSTATE 'PR000' THEN
    RETURN examined;
END
$$;

-- Refuses a query that has found one of this database's own relations.
CREATE OR REPLACE FUNCTION pgrank.check_all_copied(tree text, view oid) RETURNS void
LANGUAGE sql AS $$
    SELECT CASE WHEN c.oid < 16384
                THEN pgrank.refuse('wrong_object_type', format('%s is a system table, so its changes cannot be followed', c.oid::regclass), 'Leave it out.')
                ELSE pgrank.refuse_missing_table(c.oid::regclass::text) END
    FROM pg_class c WHERE c.oid = ANY (pgrank.oids_in(tree, 'relid')) AND c.oid <> view AND NOT c.relnamespace::regnamespace::text ^@ '"pgrank scratch '
$$;

-- The fields sql, uses and whole of pgrank.examine_query.
CREATE OR REPLACE FUNCTION pgrank.read_scratch_view(rule pg_rewrite, relations jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    by_copy CONSTANT jsonb := (SELECT jsonb_object_agg(pgrank.scratch_table(number, relation), relation)
                               FROM jsonb_array_elements(relations) WITH ORDINALITY r (relation, number));
    -- The columns of a join that has an alias go by their positions.
    positional CONSTANT boolean := rule.ev_action::text ~ '\} :rtindex ';
    query text := (SELECT btrim(pgrank.inside(phrase)) FROM unnest(pgrank.phrases(rtrim(pg_get_viewdef(rule.ev_class), ';'))) phrase WHERE phrase ^@ '(' LIMIT 1);
    rows_read text[];
    result jsonb;
BEGIN
    IF EXISTS (SELECT FROM pgrank.query_tokens(query) t WHERE t.token ^@ '"pgrank scratch ' AND NOT t.is_table) THEN
        PERFORM pgrank.refuse('feature_not_supported', 'a whole row of a table cannot be stored', 'Select its columns, or convert it with to_jsonb.');
    ELSIF EXISTS (SELECT FROM pgrank.table_uses(query) u WHERE u.before = 'ONLY' AND by_copy -> u.name ->> 'kind' = 'p') THEN
        PERFORM pgrank.refuse('feature_not_supported', 'ONLY leaves a partitioned table with no rows', 'Leave ONLY out.');
    ELSIF EXISTS (SELECT FROM pg_depend d WHERE (d.classid, d.objid, d.refclassid) = ('pg_rewrite'::regclass, rule.oid, 'pg_constraint'::regclass)) THEN
        query := pgrank.group_by_every_column(query, by_copy);
    END IF;
    rows_read := ARRAY(
        SELECT alias FROM (SELECT token AS alias, lead(token) OVER w || lead(token, 2) OVER w AS rest FROM pgrank.query_tokens(query) WINDOW w AS (ORDER BY n)) t
        WHERE rest = '.*');

    WITH use AS (
        SELECT u.*, relation, relation ->> 'name' AS current_name, u.alias = ANY (rows_read) OR positional AND rows_read <> '{}' AS whole,
               positional AND u.before NOT IN ('FROM', ',') OR u.column_aliases IS NOT NULL AS by_position,
               ARRAY(SELECT key FROM jsonb_each(nullif(relation -> 'columns', 'null')) ORDER BY value -> 'number') AS columns
        FROM pgrank.table_uses(query) u, jsonb_extract_path(by_copy, u.name) relation WHERE relation IS NOT NULL),
    used AS (
        SELECT current_name, unnest(columns) AS name FROM use WHERE whole OR by_position
        UNION
        SELECT current_name, a.attname::text
        FROM use
        JOIN pg_depend d ON (d.classid, d.objid, d.refclassid, d.refobjid) = ('pg_rewrite'::regclass, rule.oid, 'pg_class'::regclass, to_regclass(use.name))
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid))
    SELECT jsonb_build_object(
        -- A subquery keeps the positions of the columns, whatever is added to the table or dropped from it. ONLY can go,
        -- since a table that others inherit from is refused.
        'sql', pgrank.replace_tokens(query, coalesce(jsonb_object_agg(n - 1, '') FILTER (WHERE before = 'ONLY'), '{}') || jsonb_object_agg(n, concat_ws(' ',
            CASE WHEN by_position
                 THEN format('( SELECT %s FROM %s t)', (SELECT string_agg('t.' || quote_ident(c), ', ') FROM unnest(columns) c), current_name)
                 ELSE current_name END,
            CASE WHEN NOT has_alias AND (by_position OR pgrank.parse_name(alias) <> (parse_ident(current_name))[2]) THEN alias END))),
        'uses', coalesce(jsonb_object_agg(current_name, ARRAY(
            SELECT c FROM unnest(columns) c WHERE (use.current_name, c) IN (SELECT * FROM used))), '{}'),
        'whole', coalesce(jsonb_agg(DISTINCT current_name) FILTER (WHERE whole), '[]'))
    INTO result FROM use;
    RETURN result;
END
$$;
