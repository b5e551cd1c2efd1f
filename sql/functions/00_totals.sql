-- Arithmetic on a node's running totals, and the error for a node that is not there.

CREATE OR REPLACE FUNCTION pgrank.total(totals bigint[]) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(totals[cardinality(totals)], 0);

CREATE OR REPLACE FUNCTION pgrank.total(totals integer[]) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(totals[cardinality(totals)], 0);

CREATE OR REPLACE FUNCTION pgrank.plus(totals bigint[], amount bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN ARRAY(SELECT t + amount FROM unnest(totals) t);
END
$$;

-- Adds amounts[i] to the share of the child in slots[i], and so to every total from there on.
CREATE OR REPLACE FUNCTION pgrank.add_at_slots(totals integer[], slots integer[], amounts integer[]) RETURNS integer[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    steps integer[];
    running integer := 0;
BEGIN
    IF cardinality(slots) = 1 THEN  -- as it mostly is, in a large tree
        running := amounts[1];
        FOR slot IN slots[1]..cardinality(totals) * abs(sign(running)) LOOP
            totals[slot] := totals[slot] + running;
        END LOOP;
        RETURN totals;
    END IF;
    FOR i IN 1..cardinality(slots) LOOP
        steps[slots[i]] := amounts[i];
    END LOOP;
    FOR slot IN array_lower(steps, 1)..cardinality(totals) LOOP
        running := running + coalesce(steps[slot], 0);
        totals[slot] := totals[slot] + running;
    END LOOP;
    RETURN totals;
END
$$;

-- The same for storage format 1, by the children's IDs.
CREATE OR REPLACE FUNCTION pgrank.add_to_totals(totals bigint[], children bigint[], changed bigint[], amounts bigint[])
RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    steps bigint[];
    running bigint := 0;
BEGIN
    FOR i IN 1..cardinality(changed) LOOP
        IF amounts[i] <> 0 THEN
            steps[array_position(children, changed[i])] := amounts[i];
        END IF;
    END LOOP;
    FOR slot IN coalesce(array_lower(steps, 1), cardinality(totals) + 1)..cardinality(totals) LOOP
        running := running + coalesce(steps[slot], 0);
        totals[slot] := totals[slot] + running;
    END LOOP;
    RETURN totals;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.miss_node() RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE EXCEPTION 'a node of the tree is missing' USING ERRCODE = 'no_data_found', HINT = '"replicator reconcile --repair" makes the tree afresh.';
END
$$;
