{{#slotted}}
-- Keeping the totals by the moves of a batch.

-- Counts moves that the entries have already made.
CREATE OR REPLACE FUNCTION {{fn}}count_moves(moves {{own}}move[]) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    deltas pgrank.delta[];
BEGIN
    WITH first AS (
        INSERT INTO {{own}}bucket (id, node, slot, kind {{#partition}}, {{column}}{{/partition}})
        SELECT id, id, 1, 0 {{#partition}}, {{column}}{{/partition}}
        FROM (SELECT nextval({{ids}}) AS id, probe.*
              FROM (SELECT {{#partition , }}m.{{column}}{{/partition}} FROM unnest(moves) m WHERE m.diff > 0
                    GROUP BY {{#partition}}m.{{column}}, {{/partition}}() HAVING count(*) > 0) probe
              WHERE (SELECT b.id FROM ({{> first_cut}}) b) IS NULL) p
        RETURNING id)
    INSERT INTO {{own}}node (id, height, entries, ties) SELECT id, 1, '{0}', '{0}' FROM first;

    -- A value is a new tie if it has just as many entries as it gained, and a lost one if it has none.
    WITH placed AS MATERIALIZED (
        SELECT probe.diff, coalesce(inside.node, cut.node) AS node, coalesce(inside.slot, cut.slot) AS slot,
               CASE WHEN inside.id IS NOT NULL THEN cut.head END AS head,  -- of a long tie, which is counted there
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
    SELECT array_agg(ROW(d.node, d.slot, d.entries, d.ties)::pgrank.delta) INTO deltas
    FROM (SELECT node, slot, sum(entries) AS entries, sum(ties) AS ties
          FROM (SELECT node, slot, diff AS entries, CASE WHEN head IS NULL THEN ties ELSE 0 END AS ties FROM placed
                UNION ALL
                SELECT b.node, b.slot, 0, p.ties FROM placed p, LATERAL (SELECT * FROM {{own}}bucket b WHERE b.id = p.head LIMIT 1) b
                WHERE p.ties <> 0 AND p.head IS NOT NULL) d
          GROUP BY node, slot) d
    WHERE d.entries <> 0 OR d.ties <> 0;

    PERFORM {{fn}}add(deltas);
END
$body$;

-- Adds deltas to slots and to all the nodes above them, a level at a time, and then tidies up.
CREATE OR REPLACE FUNCTION {{fn}}add(deltas pgrank.delta[]) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    level record;
    untidy bigint[];
    emptied bigint[];
BEGIN
    WHILE deltas IS NOT NULL LOOP
        WITH touched AS MATERIALIZED (
            SELECT (SELECT n.ctid FROM {{own}}node n WHERE n.id = d.node {{> newest}} LIMIT 1) AS tid,
                   array_agg(d.child::integer) AS slots, array_agg(d.entries::integer) AS entries, array_agg(d.ties::integer) AS ties,
                   sum(d.entries::integer) AS all_entries, sum(d.ties::integer) AS all_ties
            FROM unnest(deltas) d GROUP BY d.node),
        written AS (
            UPDATE {{own}}node n
            SET entries = pgrank.add_at_slots(n.entries, t.slots, t.entries), ties = pgrank.add_at_slots(n.ties, t.slots, t.ties), {{> next_write}}
            FROM touched t WHERE n.ctid = t.tid
            RETURNING n.id, n.parent, n.slot, n.height, n.entries AS totals, t.slots, t.entries, t.all_entries, t.all_ties)
        SELECT array_agg(ROW(w.parent, w.slot, w.all_entries, w.all_ties)::pgrank.delta)
                   FILTER (WHERE w.parent IS NOT NULL AND (w.all_entries <> 0 OR w.all_ties <> 0)) AS above,
               array_agg(w.id) FILTER (WHERE w.parent IS NULL AND pgrank.total(w.totals) = 0) AS emptied,
               ARRAY(SELECT (SELECT b.id FROM {{own}}bucket b WHERE b.node = s.id AND b.slot = s.slot)
                     FROM (SELECT w.id, w.totals, unnest(w.slots) AS slot, unnest(w.entries) AS gained FROM written w WHERE w.height = 1) s,
                          LATERAL (SELECT s.totals[s.slot] - coalesce(s.totals[s.slot - 1], 0)) b (size)
                     WHERE b.size > {{bucket_max}} OR b.size < {{bucket_min}} AND s.gained < 0) AS untidy,
               count(*) = (SELECT count(*) FROM touched) AS complete
        INTO level FROM written w;
        IF NOT level.complete THEN
            PERFORM pgrank.miss_node();
        END IF;
        deltas := level.above;
        untidy := untidy || level.untidy;
        emptied := emptied || level.emptied;
    END LOOP;

    -- An empty partition has no tree.
    WHILE emptied IS NOT NULL LOOP
        DELETE FROM {{own}}bucket b WHERE b.node = ANY (emptied);
        DELETE FROM {{own}}node n WHERE n.id = ANY (emptied);
        emptied := (SELECT array_agg(n.id) FROM {{own}}node n WHERE n.parent = ANY (emptied));
    END LOOP;
    PERFORM {{fn}}tidy(bucket) FROM unnest(untidy) bucket;
END
$body$;
{{/slotted}}
