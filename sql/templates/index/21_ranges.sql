-- Every query for a set of rows comes down to a range of row numbers.

-- The ranked rows numbered first to last. It descends once and counts on from the bucket's cut.
CREATE OR REPLACE FUNCTION {{schema}}._rows(root {{schema}}._node, first bigint, last bigint, max_rows bigint, reverse boolean)
RETURNS SETOF {{schema}}.ranked
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    before record;
    cut {{schema}}._bucket;
    tie_rank bigint;
BEGIN
    first := greatest(first, 1);
    last := least(last, pgrank.total(root.entries));
    IF first > last OR max_rows <= 0 THEN
        RETURN;
    END IF;
    max_rows := least(max_rows, last - first + 1);
    IF reverse THEN
        RETURN QUERY SELECT * FROM {{schema}}._rows(root, last - max_rows + 1, last, NULL, false) r ORDER BY r.row_number DESC;
        RETURN;
    END IF;

    before := {{schema}}._seek(root, first, false);
    SELECT b.* INTO STRICT cut FROM {{schema}}._bucket b WHERE b.id = before.bucket;
    IF cut.kind = 2 THEN
        tie_rank := {{schema}}._tie_rank(cut);
    END IF;

    -- A tie that runs on from an earlier bucket has its rank from there, and is counted there.
    RETURN QUERY
    SELECT CASE WHEN cut.kind = 2 AND {{e.order = cut}} THEN tie_rank ELSE before.entries + rank() OVER ties END,
           before.ties + dense_rank() OVER ties - (first_value(cut.kind = 2 AND {{e.order = cut}}) OVER ties)::integer,
           before.entries + row_number() OVER places,
           {{#outputs , }}e.{{column}}{{/outputs}}
    FROM (SELECT * FROM ({{> entries_from_cut}}) e LIMIT first - 1 - before.entries + max_rows) e
    WINDOW ties AS (ORDER BY {{e.order FORWARD}} ROWS UNBOUNDED PRECEDING),
           places AS (ORDER BY {{e.within FORWARD}} ROWS UNBOUNDED PRECEDING)
    ORDER BY {{e.within FORWARD}}
    OFFSET first - 1 - before.entries;
END
$body$;

-- How many entries have a rank, or a dense rank, of at most bound.
CREATE OR REPLACE FUNCTION {{schema}}._count_through(root {{schema}}._node, bound bigint, dense boolean) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    before record;
BEGIN
    IF bound < 1 THEN
        RETURN 0;
    ELSIF NOT dense THEN
        bound := (SELECT r.dense_rank FROM {{schema}}._rows(root, bound, bound, NULL, false) r);
    END IF;
    IF bound IS NULL OR bound >= pgrank.total(root.ties) THEN
        RETURN pgrank.total(root.entries);
    END IF;
    -- The next tie starts in the bucket that counts it, or straight after it if that one is empty.
    before := {{schema}}._seek(root, bound + 1, true);
    RETURN (SELECT min(r.rank) - 1 FROM {{schema}}._rows(root, before.entries + 1, NULL, before.size + 1, false) r
            WHERE r.dense_rank > bound);
END
$body$;

-- How many entries come before a probe on the first `terms` order columns, or equal it if inclusive.
CREATE OR REPLACE FUNCTION {{schema}}._count_before(root {{schema}}._node, probe {{schema}}._probe, terms integer, inclusive boolean)
RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    cut {{schema}}._bucket;
    before record;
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
        (SELECT b.* FROM {{schema}}._bucket b
         WHERE terms = {{depth}} AND inclusive AND b.kind > 0 AND {{b.partition = probe}} AND {{tied}}
         ORDER BY {{b.value BACKWARD}}, b.kind DESC, {{b.tie BACKWARD}})
        UNION ALL
        (SELECT b.* FROM {{schema}}._bucket b
         WHERE terms >= {{depth}} AND b.kind > 0 AND {{b.partition = probe}} AND {{rung}}
         ORDER BY {{b.value BACKWARD}}, b.kind DESC, {{b.tie BACKWARD}})
        {{/rungs}}
        UNION ALL {{> first_cut}}
        LIMIT 1) b;
    before := {{schema}}._before(cut.id, cut.node);

    RETURN before.entries + (
        SELECT count(*) FROM (SELECT * FROM ({{> entries_from_cut}}) e LIMIT before.size) e
        WHERE EXISTS ({{#rungs e.order < probe}}
            SELECT WHERE terms >= {{depth}} AND {{rung}} OR terms = {{depth}} AND inclusive AND {{tied}}
        {{/rungs}}));
END
$body$;

-- The row numbers of the entries whose first order column is between low and high, and not NULL.
CREATE OR REPLACE FUNCTION {{schema}}._between(
    root {{schema}}._node, probe {{schema}}._probe, low {{lead_type}}, high {{lead_type}}, OUT first bigint, OUT last bigint)
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    unbounded boolean;
BEGIN
    {{#lead}}
    -- An open end reaches to the NULLs if they are at that end, and else to the partition's edge.
    probe.{{column}} := CASE WHEN {{descending}} THEN high ELSE low END;
    unbounded := num_nulls(probe.{{column}}) = 1;
    first := 1 + CASE WHEN unbounded AND NOT {{nulls_first}} THEN 0
                      ELSE {{schema}}._count_before(root, probe, 1, unbounded) END;

    probe.{{column}} := CASE WHEN {{descending}} THEN low ELSE high END;
    unbounded := num_nulls(probe.{{column}}) = 1;
    last := CASE WHEN unbounded AND {{nulls_first}} THEN pgrank.total(root.entries)
                 ELSE {{schema}}._count_before(root, probe, 1, NOT unbounded) END;
    {{/lead}}
END
$body$;
