-- Arithmetic on a node's running totals.

CREATE OR REPLACE FUNCTION pgrank.total(totals bigint[]) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(totals[cardinality(totals)], 0);

CREATE OR REPLACE FUNCTION pgrank.plus(totals bigint[], amount bigint) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN ARRAY(SELECT t + amount FROM unnest(totals) t);
END
$$;

-- Adds amounts[i] to the share of the child changed[i], and so to every total from there on.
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
