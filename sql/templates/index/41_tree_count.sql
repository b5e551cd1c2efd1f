-- Keeping the totals: by the moves of a batch, or by counting everything afresh.

-- Counts moves that the entries have already made.
CREATE OR REPLACE FUNCTION {{own}}count_moves(moves {{own}}move[]) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    deltas pgrank.delta[];
BEGIN
    WITH first AS (
        INSERT INTO {{own}}bucket (id, node, kind {{#partition}}, {{column}}{{/partition}})
        SELECT id, id, 0 {{#partition}}, {{column}}{{/partition}}
        FROM (SELECT nextval({{ids}}) AS id, probe.*
              FROM (SELECT {{#partition , }}m.{{column}}{{/partition}} FROM unnest(moves) m WHERE m.diff > 0
                    GROUP BY {{#partition}}m.{{column}}, {{/partition}}() HAVING count(*) > 0) probe
              WHERE (SELECT b.id FROM ({{> first_cut}}) b) IS NULL) p
        RETURNING id)
    INSERT INTO {{own}}node SELECT id, NULL, 1, ARRAY[id], '{0}', '{0}' FROM first;

    -- A value is a new tie if it has just as many entries as it gained, and a lost one if it has none.
    WITH placed AS MATERIALIZED (
        SELECT probe.diff, coalesce(inside.id, cut.id) AS bucket, coalesce(inside.node, cut.node) AS node,
               CASE WHEN inside.id IS NULL THEN cut.id ELSE cut.head END AS home,
               CASE WHEN probe.gained = 0 THEN 0
                    WHEN EXISTS (SELECT FROM {{own}}entry e WHERE e.ordered AND {{e.value = probe}}
                                 OFFSET greatest(probe.gained, 0)) THEN 0
                    ELSE sign(probe.gained)::integer
               END AS ties
        FROM (SELECT m.*, CASE WHEN row_number() OVER tie = 1 THEN sum(m.diff) OVER tie ELSE 0 END AS gained
              FROM unnest(moves) m WINDOW tie AS (PARTITION BY {{m.value}})) probe
        CROSS JOIN LATERAL ({{> cuts_before}} UNION ALL {{> first_cut}} LIMIT 1) cut
        LEFT JOIN LATERAL (
            SELECT * FROM ({{> cut_in_tie}}) b WHERE cut.kind = 2 AND {{cut.order = probe}} OFFSET 0) inside ON true)
    SELECT array_agg(ROW(coalesce(d.node, (SELECT b.node FROM {{own}}bucket b WHERE b.id = d.bucket)),
                         d.bucket, d.entries, d.ties)::pgrank.delta)
    INTO deltas
    FROM (SELECT bucket, max(node) AS node, sum(entries) AS entries, sum(ties) AS ties
          FROM (SELECT bucket, node, diff AS entries, 0 AS ties FROM placed
                UNION ALL
                SELECT home, NULL, 0, ties FROM placed WHERE ties <> 0) d
          GROUP BY bucket) d
    WHERE d.entries <> 0 OR d.ties <> 0;

    PERFORM {{own}}add(deltas);
END
$body$;

-- Adds deltas to buckets and to all nodes above them, writing each node once, then tidies up.
CREATE OR REPLACE FUNCTION {{own}}add(deltas pgrank.delta[]) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    touched record;
    here {{own}}node;
    above pgrank.delta[];
    untidy bigint[];
    emptied bigint[];
    slot integer;
    size bigint;
BEGIN
    WHILE deltas IS NOT NULL LOOP
        above := NULL;
        FOR touched IN
            SELECT d.node, array_agg(d.child) AS children, array_agg(d.entries) AS entries, array_agg(d.ties) AS ties,
                   sum(d.entries)::bigint AS all_entries, sum(d.ties)::bigint AS all_ties
            FROM unnest(deltas) d GROUP BY d.node
        LOOP
            UPDATE {{own}}node n
            SET entries = pgrank.add_to_totals(n.entries, n.children, touched.children, touched.entries),
                ties = pgrank.add_to_totals(n.ties, n.children, touched.children, touched.ties)
            WHERE n.id = touched.node
            RETURNING n.* INTO STRICT here;

            IF here.height = 1 THEN
                FOR i IN 1..cardinality(touched.children) LOOP
                    slot := array_position(here.children, touched.children[i]);
                    size := here.entries[slot] - coalesce(here.entries[slot - 1], 0);
                    IF size > {{bucket_max}} OR size < {{bucket_min}} AND touched.entries[i] < 0 THEN
                        untidy := untidy || touched.children[i];
                    END IF;
                END LOOP;
            END IF;
            IF here.parent IS NULL AND pgrank.total(here.entries) = 0 THEN
                emptied := emptied || here.id;
            ELSIF here.parent IS NOT NULL AND (touched.all_entries <> 0 OR touched.all_ties <> 0) THEN
                above := above || ROW(here.parent, here.id, touched.all_entries, touched.all_ties)::pgrank.delta;
            END IF;
        END LOOP;
        deltas := above;
    END LOOP;

    -- An empty partition has no tree.
    WHILE emptied IS NOT NULL LOOP
        WITH gone AS (DELETE FROM {{own}}node n WHERE n.id = ANY (emptied) RETURNING n.height, n.children),
             buckets AS (DELETE FROM {{own}}bucket b
                         WHERE b.id = ANY (ARRAY(SELECT unnest(g.children) FROM gone g WHERE g.height = 1)))
        SELECT array_agg(child) INTO emptied FROM gone g, unnest(g.children) child WHERE g.height > 1;
    END LOOP;
    PERFORM {{own}}tidy(bucket) FROM unnest(untidy) bucket;
END
$body$;

-- Drops the tree. Batches then go uncounted until _settle.
CREATE OR REPLACE FUNCTION {{own}}uncount() RETURNS void
LANGUAGE sql AS $body$
    DELETE FROM {{own}}unsettled;
    INSERT INTO {{own}}unsettled VALUES (NULL);
    DELETE FROM {{own}}bucket;
    DELETE FROM {{own}}node;
$body$;

-- Samples every partition. Sorting the table is much faster than fetching its rows in an index's order.
CREATE OR REPLACE FUNCTION {{own}}survey(step bigint)
RETURNS TABLE ({{#partition}}{{column}} {{type}}, {{/partition}}samples {{own}}sample[], size bigint, ties bigint)
LANGUAGE sql STABLE SET enable_seqscan = on SET enable_sort = on SET enable_indexscan = off SET parallel_tuple_cost = 0 AS $body$
    WITH run AS (SELECT * FROM {{own}}entry e WHERE e.ordered)
    {{> samples}}
$body$;

-- Counts the moves that were left to it, or after _uncount makes the groups and the tree afresh. It must
-- run before a commit that readers will see.
CREATE OR REPLACE FUNCTION {{own}}settle() RETURNS void
LANGUAGE plpgsql {{> writer}} AS $body$
DECLARE
    moves {{input_move}}[] := ARRAY(SELECT unnest(u.moves) FROM {{own}}unsettled u);
    large record;
BEGIN
    DELETE FROM {{own}}unsettled;
    IF NOT FOUND THEN
        RETURN;
    ELSIF cardinality(moves) > 0 THEN
        PERFORM {{> pass_on}};
        RETURN;
    END IF;
    {{#grouped}}
    PERFORM {{own}}regroup(NULL, counted => false);
    {{/grouped}}

    -- Each partition starts as one bucket.
    FOR large IN
        WITH part AS MATERIALIZED (SELECT nextval({{ids}}) AS id, * FROM {{own}}survey({{bucket_size}})),
        first AS (
            INSERT INTO {{own}}bucket AS b (id, node, kind {{#partition}}, {{column}}{{/partition}})
            SELECT id, id, 0 {{#partition}}, {{column}}{{/partition}} FROM part),
        root AS (
            INSERT INTO {{own}}node SELECT id, NULL, 1, ARRAY[id], ARRAY[size], ARRAY[ties] FROM part)
        SELECT id, samples FROM part WHERE size > {{bucket_max}}
    LOOP
        PERFORM {{own}}split(b, n, 1, large.samples, {{bucket_size}})
        FROM {{own}}bucket b, {{own}}node n WHERE b.id = large.id AND n.id = large.id;
    END LOOP;
END
$body$;
