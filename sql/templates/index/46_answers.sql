{{#from_query}}
-- Running the query over the copies, whole or for some keys, and writing the entries that differ.

{{#user_functions}}
-- Users' functions look their names up in the search_path that the query runs under. Its own are bound here.
CREATE OR REPLACE FUNCTION {{fn}}whole_query(timestamptz) RETURNS SETOF {{own}}result
LANGUAGE sql STABLE BEGIN ATOMIC
    {{> whole_answer}};
END;
{{/user_functions}}

CREATE OR REPLACE FUNCTION {{fn}}whole_answer(timestamptz) RETURNS SETOF {{own}}result
LANGUAGE plpgsql STABLE {{> evaluating}} AS $body$
#variable_conflict use_column
BEGIN
    RETURN QUERY {{#user_functions}}SELECT * FROM {{fn}}whole_query($1){{/user_functions}}{{^user_functions}}{{> whole_answer}}{{/user_functions}};
END
$body$;

CREATE OR REPLACE FUNCTION {{fn}}refuse_duplicates() RETURNS boolean
LANGUAGE plpgsql AS $body$
BEGIN
    RAISE EXCEPTION 'the query gives two rows with one key'
        USING ERRCODE = 'cardinality_violation', HINT = 'Remove one of them, or replace the index with a --key that tells all the rows apart.';
END
$body$;

-- How many entries may move before counting them all afresh is cheaper; negative if that is to be done already.
CREATE OR REPLACE FUNCTION {{fn}}countable() RETURNS bigint
LANGUAGE plpgsql AS $body$
BEGIN
    RETURN CASE WHEN EXISTS (SELECT FROM {{own}}unsettled) THEN -1 ELSE 1000 + 8 * pg_relation_size({{entry_name}}) / 8192 END;
END
$body$;

-- Tells the tree of what write_answer has done.
CREATE OR REPLACE FUNCTION {{fn}}pass_on(moves {{own}}move[], counted boolean) RETURNS void
LANGUAGE plpgsql {{> writer}} AS $body$
BEGIN
    IF NOT counted THEN
        PERFORM {{fn}}uncount();
    ELSIF cardinality(moves) > 0 THEN
        PERFORM {{fn}}count_moves(moves);
    END IF;
END
$body$;

{{#answer}}
CREATE OR REPLACE FUNCTION {{fn}}write_all(clock timestamptz) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = on AS $body$
#variable_conflict use_column
DECLARE
    countable CONSTANT bigint := {{fn}}countable();
    written record;
BEGIN
    WITH answer AS MATERIALIZED (SELECT r.*, {{> seal}} AS seal FROM {{fn}}whole_answer(clock) r),
    held AS (SELECT e.ctid AS tid, e.* FROM {{table}} e),
    {{> write_answer}}
    INTO written;
    PERFORM {{fn}}pass_on(written.array, written.counted);
END
$body$;
{{/answer}}

CREATE OR REPLACE FUNCTION {{fn}}index_entries() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $body$
BEGIN
    PERFORM {{fn}}index();
    {{#routed_key}}{{^leads}}
    IF to_regclass({{btree}}) IS NULL THEN
        CREATE INDEX {{prefix}}entry_by_{{column}} ON {{own}}entry ({{> index_column}}) WHERE keyed OR ordered;
    END IF;
    {{/leads}}{{/routed_key}}
END
$body$;

{{#routed_key}}
{{#user_functions}}
CREATE OR REPLACE FUNCTION {{fn}}partial_query(timestamptz, {{argument_type}}[], boolean) RETURNS SETOF {{own}}result
LANGUAGE sql STABLE BEGIN ATOMIC
    {{> partial_answer}};
END;
{{/user_functions}}

-- The planner takes narrowed tables for independent, and so expects far too few of their rows to match. Hash joins
-- cost no more for that, where nested loops would cost the square.
CREATE OR REPLACE FUNCTION {{fn}}partial_answer(timestamptz, {{argument_type}}[], boolean) RETURNS SETOF {{own}}result
LANGUAGE plpgsql STABLE {{> evaluating}} SET enable_nestloop = off SET max_parallel_workers_per_gather = 0 AS $body$
#variable_conflict use_column
BEGIN
    RETURN QUERY {{#user_functions}}SELECT * FROM {{fn}}partial_query($1, $2, $3){{/user_functions}}{{^user_functions}}{{> partial_answer}}{{/user_functions}};
END
$body$;

-- Computes again the entries of the keys that were touched. It takes a few hundred at a time, since a
-- correlated subquery may read the rows of them all for each.
CREATE OR REPLACE FUNCTION {{fn}}write_touched(clock timestamptz) RETURNS void
LANGUAGE plpgsql AS $body$
#variable_conflict use_column
DECLARE
    touched CONSTANT {{argument_type}}[] := ARRAY(SELECT DISTINCT key::{{argument_type}} FROM {{own}}touched t, unnest(t.keys) key);
    keys {{argument_type}}[];
    countable bigint;
    written record;
BEGIN
    FOR place IN 1..cardinality(touched) BY 250 LOOP
        keys := touched[place:place + 249];
        countable := {{fn}}countable();
        {{#answer}}
        WITH answer AS MATERIALIZED (
            SELECT r.*, {{> seal}} AS seal FROM {{fn}}partial_answer(clock, keys, num_nulls(VARIADIC keys) > 0) r),
        held AS (
            SELECT e.* FROM unnest(keys) k ({{column}}),
            LATERAL (SELECT e.ctid AS tid, e.* FROM {{table}} e WHERE (e.keyed {{^leads}}OR e.ordered{{/leads}}) AND {{e.term = k}} OFFSET 0) e),
        {{> write_answer}}
        {{/answer}}
        INTO written;
        PERFORM {{fn}}pass_on(written.array, written.counted);
    END LOOP;
END
$body$;
{{/routed_key}}
{{/from_query}}
