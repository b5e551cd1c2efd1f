{{#from_query}}
-- What the daemon calls to write the tables of a query. The entries hear of it in settle_query().

-- How many more keys are worth computing one by one; NULL if the whole query is to run in any case.
-- A key costs about as much as the whole query does for a tenth of a page of entries.
CREATE OR REPLACE FUNCTION {{fn}}room() RETURNS bigint
LANGUAGE plpgsql AS $body$
BEGIN
    RETURN (SELECT 1000 + 10 * pg_relation_size({{entry_name}}) / 8192 - coalesce(sum(cardinality(t.keys)), 0) FROM {{own}}touched t
            HAVING count(*) = count(t.keys) AND EXISTS (SELECT FROM pgrank.recomputations r WHERE r.name = {{id}} AND NOT r.owed));
END
$body$;

-- Leaves the entries as they are until the whole query next runs.
CREATE OR REPLACE FUNCTION {{fn}}owe() RETURNS void
LANGUAGE sql AS $body$
    UPDATE pgrank.recomputations SET owed = true WHERE name = {{id}} AND NOT owed;
$body$;

CREATE OR REPLACE FUNCTION {{fn}}has_rows() RETURNS boolean
LANGUAGE sql AS $body$
    SELECT {{#inputs OR}} EXISTS (SELECT FROM {{table}}) {{/inputs}};
$body$;

{{#inputs}}
-- Notes what rows that have just come and gone can affect. Other tables may have changed before this one, and more
-- may follow, but each change is followed through the copies as they are just after it.
CREATE OR REPLACE FUNCTION {{fn}}touch(shifts {{own}}shift[], room bigint) RETURNS void
LANGUAGE plpgsql {{> planned}} SET max_parallel_workers_per_gather = 0 AS $body$
#variable_conflict use_column
BEGIN
    {{#routed}}
    WITH changed AS (SELECT * FROM unnest(shifts))
    {{> touch}};
    {{/routed}}
    {{^routed}}PERFORM {{shared_fn}}owe();{{/routed}}
END
$body$;

-- Applies one batch.
CREATE OR REPLACE FUNCTION {{fn}}apply(changes text[], so_far bigint) RETURNS void
LANGUAGE plpgsql {{> writer}} AS $body$
#variable_conflict use_column
DECLARE
    room CONSTANT bigint := {{shared_fn}}room();
    counted CONSTANT boolean := room IS NOT NULL;
    shifts {{own}}shift[];
    missing bigint;
BEGIN
    {{#user_functions}}SELECT * FROM {{fn}}write_changes(changes, counted){{/user_functions}}
    {{^user_functions}}{{> write_changes}}{{/user_functions}}
    INTO shifts, missing;
    IF missing > 0 THEN
        RAISE EXCEPTION '% changed rows are not in the side tables', missing USING ERRCODE = 'data_corrupted';
    END IF;

    -- Autovacuum may come too late for a table that grows fast, and the plans depend on its statistics.
    IF pg_relation_size({{input_name}}) / 8192 > (SELECT 2 * c.relpages::bigint + 8 FROM pg_class c WHERE c.oid = {{input_name}}::regclass) THEN
        PERFORM {{fn}}analyze();
    END IF;
    IF cardinality(shifts) > 0 THEN
        PERFORM {{fn}}touch(shifts, room);
    END IF;
END
$body$;

CREATE OR REPLACE FUNCTION {{fn}}analyze() RETURNS void
LANGUAGE plpgsql SET client_min_messages = error SET default_statistics_target = 30 AS $body$
BEGIN
    ANALYZE (SKIP_LOCKED) {{table}};
END
$body$;

CREATE OR REPLACE FUNCTION {{fn}}clear() RETURNS void
LANGUAGE sql AS $body$
    DELETE FROM {{table}};
    {{#routed}}INSERT INTO {{shared}}touched VALUES (NULL);{{/routed}}
    {{^routed}}SELECT {{shared_fn}}owe();{{/routed}}
$body$;

-- The routes' indexes on columns have a predicate of their own, so that a look-up by identity can use none of them.
CREATE OR REPLACE FUNCTION {{fn}}index() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET maintenance_work_mem = '128MB' AS $body$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_index i WHERE i.indrelid = {{input_name}}::regclass) THEN
        {{> index_input}}
    END IF;
    {{#route_indexes}}
    IF to_regclass({{qualified}}) IS NULL THEN
        CREATE INDEX {{prefix}}{{name}} ON {{table}} USING {{method}} ({{indexed}}) {{#partial}}WHERE ordered{{/partial}};
    END IF;
    {{/route_indexes}}
END
$body$;

-- Returns true if the copy has no rows to compare with. A fill always ends with the whole query.
CREATE OR REPLACE FUNCTION {{fn}}begin_refill() RETURNS boolean
LANGUAGE plpgsql AS $body$
BEGIN
    INSERT INTO {{shared}}touched VALUES (NULL);
    IF {{shared_fn}}has_rows() THEN
        {{> index_rows_kept}}
        PERFORM {{shared_fn}}index_entries();
    END IF;
    IF EXISTS (SELECT FROM {{table}}) THEN
        RETURN false;
    END IF;
    PERFORM {{shared_fn}}uncount();
    RETURN true;
END
$body$;

CREATE OR REPLACE FUNCTION {{fn}}end_refill(source_rows bigint) RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
    {{> check_rows}}
    PERFORM {{fn}}index();
    PERFORM {{fn}}analyze();
END
$body$;
{{/inputs}}
{{/from_query}}
