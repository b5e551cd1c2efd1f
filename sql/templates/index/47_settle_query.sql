{{#from_query}}
-- Bringing the entries of a query up to its copies and its clock, before a commit.

-- Notes the rows for which a comparison with the clock changes as that goes from $1 to $2, in either direction.
CREATE OR REPLACE FUNCTION {{fn}}move_clock(timestamptz, timestamptz) RETURNS void
LANGUAGE plpgsql {{> planned}} SET timezone = {{time_zone}} {{user_settings}} SET max_parallel_workers_per_gather = 0 AS $body$
#variable_conflict use_column
DECLARE
    room bigint;
BEGIN
    {{#windows}}
    room := {{fn}}room();
    IF room IS NOT NULL {{#bounded}}AND {{from}}::text IS DISTINCT FROM {{to}}::text{{/bounded}} THEN
        WITH changed AS MATERIALIZED (
            SELECT * FROM {{own}}t{{copy}}_input
            WHERE keyed AND ordered AND {{before}} IS DISTINCT FROM {{after}}
                  {{#ranged}}AND {{compared}} BETWEEN least({{from}}, {{to}}) AND greatest({{from}}, {{to}}){{/ranged}})
        {{^whole}}{{> touch}};{{/whole}}
        {{#whole}}UPDATE pgrank.recomputations SET owed = true WHERE name = {{id}} AND EXISTS (SELECT FROM changed);{{/whole}}
    END IF;
    {{/windows}}
EXCEPTION WHEN data_exception THEN  -- in a row that the query itself may never look at
    PERFORM {{fn}}owe();
END
$body$;

-- Tries to compute again just the entries that were touched. A table that is narrowed to their rows can give
-- other keys rows that raise an error, such as a count of zero to divide by. Only the whole query can tell.
CREATE OR REPLACE FUNCTION {{fn}}try_touched(clock timestamptz) RETURNS boolean
LANGUAGE plpgsql AS $body$
BEGIN
    {{#routed_key}}PERFORM {{fn}}write_touched(clock);{{/routed_key}}
    RETURN true;
EXCEPTION WHEN data_exception OR cardinality_violation OR integrity_constraint_violation OR plpgsql_error THEN
    RETURN false;
END
$body$;

-- Makes the entries the query's answer at the position that the transaction has reached, unless that takes the whole
-- query and it is too soon for that. `awaited` says that somebody waits. The clock is that position's time, unless one
-- is given. Returns how soon to call again even if nothing changes, or NULL for no need.
CREATE OR REPLACE FUNCTION {{fn}}settle_query(awaited boolean, given_clock timestamptz DEFAULT NULL) RETURNS interval
LANGUAGE plpgsql {{> writer}} AS $body$
#variable_conflict use_variable
DECLARE
    pause CONSTANT interval := {{refresh_every}};
    reached CONSTANT pgrank.positions := (SELECT p FROM pgrank.positions p WHERE p.name = {{id}});
    kept pgrank.recomputations := (SELECT r FROM pgrank.recomputations r WHERE r.name = {{id}});
    clock timestamptz := CASE WHEN {{uses_clock}} THEN coalesce(given_clock, reached.current_as_of, kept.clock, now()) END;
    touched boolean;
    whole boolean;
    rest interval;  -- of the pause
BEGIN
    {{#has_windows}}
    IF clock <> kept.clock THEN
        PERFORM {{fn}}move_clock(kept.clock, clock);
        SELECT r.owed INTO kept.owed FROM pgrank.recomputations r WHERE r.name = {{id}};
    END IF;
    {{/has_windows}}
    SELECT count(*) > 0, count(*) > count(t.keys) OR kept.name IS NULL OR EXISTS (SELECT FROM {{own}}unsettled) INTO touched, whole
    FROM {{own}}touched t;

    {{#polled}}{{#whole_clock}}
    -- A poll sees no mark, so its position has to wait for the clock. Or else pgrank.sync would not.
    PERFORM {{fn}}owe();
    kept.owed := true;
    {{/whole_clock}}{{/polled}}

    IF NOT whole AND (kept.owed OR {{whole_clock}} AND clock <> kept.clock) THEN
        whole := awaited OR clock_timestamp() >= kept.recomputed_at + pause OR clock_timestamp() < kept.recomputed_at
                 OR kept.owed AND pgrank.is_awaited({{id}});
    END IF;
    IF NOT whole AND (kept.owed OR {{whole_clock}}) THEN
        clock := kept.clock;
    END IF;
    IF NOT whole AND NOT kept.owed AND touched THEN
        whole := NOT {{fn}}try_touched(clock);
    END IF;
    IF whole THEN
        PERFORM {{fn}}uncount() WHERE NOT EXISTS (SELECT FROM {{own}}entry);
        PERFORM {{fn}}write_all(clock);
        PERFORM {{fn}}index_entries();
        kept.recomputed_at := clock_timestamp();
        kept.owed := false;
    END IF;
    IF touched OR whole THEN
        DELETE FROM {{own}}touched;
        PERFORM {{fn}}settle();
    END IF;

    rest := greatest(kept.recomputed_at + pause - clock_timestamp(), '100 ms');
    IF kept.owed THEN
        RETURN CASE WHEN {{polled}} THEN rest ELSE '200 ms' END;  -- to look for somebody who waits, which is not worth a poll
    END IF;
    INSERT INTO pgrank.recomputations (name, clock, recomputed_at, lsn, position, current_as_of)
    VALUES ({{id}}, clock, kept.recomputed_at, reached.lsn, coalesce(reached.poll ->> 'position', reached.lsn::text), reached.current_as_of)
    ON CONFLICT ON CONSTRAINT recomputations_pkey DO UPDATE
    SET (clock, recomputed_at, owed, lsn, position, current_as_of)
      = (excluded.clock, excluded.recomputed_at, false, excluded.lsn, excluded.position, excluded.current_as_of);
    RETURN CASE WHEN {{whole_clock}} THEN rest WHEN {{uses_clock}} AND NOT {{polled}} THEN '1 second' END;
END
$body$;
{{/from_query}}
