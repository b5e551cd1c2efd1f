-- Every query for a set of rows comes down to a range of row numbers.

CREATE OR REPLACE FUNCTION {{fn}}range(root {{own}}node, first bigint, last bigint, max_rows bigint, reverse boolean)
RETURNS SETOF {{own}}row
LANGUAGE plpgsql STABLE AS $body$
{{> rows}}
$body$;

-- How many entries have a rank, or a dense rank, of at most bound.
CREATE OR REPLACE FUNCTION {{fn}}count_through(root {{own}}node, bound bigint, dense boolean) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    before record;
BEGIN
    IF bound < 1 THEN
        RETURN 0;
    ELSIF NOT dense THEN
        bound := (SELECT r.dense_rank FROM {{fn}}range(root, bound, bound, NULL, false) r);
    END IF;
    IF bound IS NULL OR bound >= pgrank.total(root.ties) THEN
        RETURN pgrank.total(root.entries);
    END IF;
    -- The next tie starts in the bucket that counts it, or straight after it if that one is empty.
    before := {{fn}}seek(root, bound + 1, true);
    RETURN (SELECT min(r.rank) - 1 FROM {{fn}}range(root, before.entries + 1, NULL, {{bucket_max}} + 1, false) r
            WHERE r.dense_rank > bound);
END
$body$;

-- How many entries come before a probe on the first `terms` order columns, or equal it if inclusive.
-- The partition is home's, since an order column can be a partition column too.
CREATE OR REPLACE FUNCTION {{fn}}count_before(
    root {{own}}node, home {{own}}probe, probe {{own}}probe, terms integer, inclusive boolean) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    cut {{own}}bucket;
BEGIN
    -- In a column that holds no NULLs, a NULL is before or after all that ties with it so far.
    {{#order}}{{^nullable}}
    IF terms >= {{n}} AND num_nulls(probe.{{column}}) = 1 THEN
        terms := {{n}} - 1;
        inclusive := NOT {{nulls_first}};
    END IF;
    {{/nullable}}{{/order}}
    IF root.id IS NULL OR terms = 0 THEN
        RETURN CASE WHEN inclusive THEN pgrank.total(root.entries) ELSE 0 END;
    END IF;

    SELECT * INTO STRICT cut FROM (
        {{#rungs b.order < probe}}
        (SELECT b.* FROM {{own}}bucket b
         WHERE terms = {{depth}} AND inclusive AND b.kind > 0 AND {{b.partition = home}} AND {{tied}}
         ORDER BY {{b.value BACKWARD}}, b.kind DESC, {{b.tie BACKWARD}})
        UNION ALL
        (SELECT b.* FROM {{own}}bucket b
         WHERE terms >= {{depth}} AND b.kind > 0 AND {{b.partition = home}} AND {{rung}}
         ORDER BY {{b.value BACKWARD}}, b.kind DESC, {{b.tie BACKWARD}})
        {{/rungs}}
        UNION ALL
        SELECT b.* FROM {{own}}bucket b WHERE b.id = root.id
        LIMIT 1) b;

    RETURN {{fn}}before(cut.id) + (
        SELECT count(*) FROM (SELECT * FROM ({{> entries_from_any_cut}}) e LIMIT {{bucket_max}}) e
        WHERE EXISTS ({{#rungs e.order < probe}}
            SELECT WHERE terms >= {{depth}} AND {{rung}} OR terms = {{depth}} AND inclusive AND {{tied}}
        {{/rungs}}));
END
$body$;

-- The row numbers of the entries whose first order column is between low and high, and not NULL.
CREATE OR REPLACE FUNCTION {{fn}}between(
    root {{own}}node, home {{own}}probe, low {{lead_type}}, high {{lead_type}}, OUT first bigint, OUT last bigint)
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    probe {{own}}probe;
    unbounded boolean;
BEGIN
    {{#lead}}
    -- An open end reaches to the NULLs if they are at that end, and else to the partition's edge.
    probe.{{column}} := CASE WHEN {{descending}} THEN high ELSE low END;
    unbounded := num_nulls(probe.{{column}}) = 1;
    first := 1 + CASE WHEN unbounded AND NOT {{nulls_first}} THEN 0
                      ELSE {{fn}}count_before(root, home, probe, 1, unbounded) END;

    probe.{{column}} := CASE WHEN {{descending}} THEN low ELSE high END;
    unbounded := num_nulls(probe.{{column}}) = 1;
    last := CASE WHEN unbounded AND {{nulls_first}} THEN pgrank.total(root.entries)
                 ELSE {{fn}}count_before(root, home, probe, 1, NOT unbounded) END;
    {{/lead}}
END
$body$;
