{{#slotted}}
-- Checking the tree against the entries. Every rule concerns one node and its neighbours, so each
-- page of nodes can be checked in a snapshot of its own. Nothing here may raise, whatever the damage.

-- The first bucket under a child of a node of this height.
CREATE OR REPLACE FUNCTION {{fn}}leftmost(child bigint, height integer) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
BEGIN
    FOR level IN 2..least(height, 64) LOOP
        child := (SELECT n.children[1] FROM {{own}}branch n WHERE n.id = child LIMIT 1);
    END LOOP;
    RETURN child;
END
$body$;

-- The bucket that follows all those under a node, or NULL at the end of its partition.
CREATE OR REPLACE FUNCTION {{fn}}following(child bigint, above bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT AS $body$
DECLARE
    here record;
BEGIN
    FOR level IN 2..64 LOOP
        SELECT n.id, n.parent, (SELECT n.children[slot + 1] FROM generate_subscripts(n.children, 1) slot
                                WHERE n.children[slot] = child LIMIT 1) AS sibling
        INTO here FROM (SELECT * FROM {{own}}branch n WHERE n.id = above LIMIT 1) n;
        IF NOT FOUND OR here.sibling IS NOT NULL THEN
            RETURN {{fn}}leftmost(here.sibling, level);
        END IF;
        child := here.id;
        above := here.parent;
    END LOOP;
    RETURN NULL;
END
$body$;

-- Counts the wrong ones among some nodes that come after an ID. `last` is NULL if there are no more.
CREATE OR REPLACE FUNCTION {{fn}}audit_nodes(after bigint, OUT last bigint, OUT wrong bigint)
LANGUAGE plpgsql STABLE {{> writer}} SET max_parallel_workers_per_gather = 0 AS $body$
#variable_conflict use_column
BEGIN
    WITH page AS MATERIALIZED (
        SELECT b.*, n.slot
        FROM (SELECT n.id, n.slot, sum(cardinality(n.entries)) OVER (ORDER BY n.id) - cardinality(n.entries) AS slots_before
              FROM (SELECT n.* FROM {{own}}node n WHERE n.id >= coalesce(after + 1, '-9223372036854775808')
                    ORDER BY n.id LIMIT 1000) n) n,
             LATERAL (SELECT * FROM {{own}}branch b WHERE b.id = n.id LIMIT 1) b
        WHERE n.slots_before < 2000),
    slot AS MATERIALIZED (
        SELECT n.id AS node, n.height, s AS place, n.children[s] AS child,
               n.entries[s]::numeric - CASE WHEN s > 1 THEN n.entries[s - 1] ELSE 0 END AS entries,
               n.ties[s]::numeric - CASE WHEN s > 1 THEN n.ties[s - 1] ELSE 0 END AS ties,
               CASE WHEN n.height = 1 THEN coalesce(n.children[s + 1], {{fn}}following(n.id, n.parent)) END AS following
        FROM page n, generate_series(1, cardinality(n.children)) s),
    wrong AS (
        -- A node is there once, and has a slot in its parent. A root is named after its partition's first bucket.
        SELECT n.id FROM page n
        WHERE (n.height > 0 AND cardinality(n.children) BETWEEN 1 AND CASE n.height WHEN 1 THEN {{leaf_fanout}} ELSE {{fanout}} END
               AND array_dims(n.entries) = array_dims(n.children) AND array_dims(n.ties) = array_dims(n.children)
               AND CASE WHEN n.parent IS NULL
                        THEN pgrank.total(n.entries) > 0 AND {{fn}}leftmost(n.children[1], n.height) = n.id
                             AND (SELECT b.kind = 0 AND b.head IS NULL FROM {{own}}bucket b WHERE b.id = n.id)
                        ELSE (SELECT p.height - 1 = n.height AND n.slot BETWEEN 1 AND cardinality(p.entries)
                              FROM {{own}}node p WHERE p.id = n.parent LIMIT 1) END
               AND (SELECT count(*) FROM {{own}}node twin WHERE twin.id = n.id) = 1) IS NOT TRUE
        UNION
        -- A child's share of the running totals is all that the child counts.
        SELECT s.node FROM slot s
        WHERE s.height > 1 AND (SELECT (n.slot, pgrank.total(n.entries), pgrank.total(n.ties)) = (s.place, s.entries, s.ties)
                                FROM {{own}}node n WHERE n.id = s.child LIMIT 1) IS NOT TRUE
        UNION
        -- The cuts ascend, and a bucket's share is what lies between its cut and the next.
        SELECT s.node FROM slot s
        LEFT JOIN LATERAL (SELECT b.* FROM {{own}}bucket b WHERE b.id = s.child LIMIT 1) cut ON true
        LEFT JOIN LATERAL (SELECT b.* FROM {{own}}bucket b WHERE b.id = s.following LIMIT 1) next ON true
        CROSS JOIN LATERAL (
            SELECT coalesce(sum(e.entries), 0) AS entries, count(*) FILTER (WHERE cut.kind = 0 OR NOT e.tied) AS later_ties
            FROM (SELECT count(*) AS entries, bool_or({{e.order = cut}}) AS tied
                  FROM (SELECT * FROM (SELECT * FROM ({{> entries_from_any_cut}}) e
                                       LIMIT least(greatest(s.entries, 0), {{bucket_max}}) + 1) e LIMIT {{bucket_max}} + 1) e
                  WHERE CASE next.kind WHEN 1 THEN {{e.order < next}} WHEN 2 THEN {{e.within < next}} ELSE true END
                  GROUP BY {{#order , }}e.{{column}}{{collate}}{{/order}}) e) counted
        WHERE s.height = 1 AND (
            cut.slot = s.place AND s.entries = counted.entries AND s.entries <= {{bucket_max}}
            AND s.ties = counted.later_ties
                         + (cut.kind = 1 AND EXISTS (SELECT FROM {{own}}entry e WHERE e.ordered AND {{e.value = cut}} OFFSET 0))::integer
            AND (s.following IS NULL OR {{cut.partition = next}} AND CASE next.kind
                 WHEN 1 THEN next.head IS NULL AND (cut.kind = 0 OR {{cut.order < next}})
                 WHEN 2 THEN next.head = coalesce(cut.head, cut.id) AND {{cut.order = next}} AND (cut.kind = 1 OR cut.kind = 2 AND {{cut.tie < next}})
                 END)) IS NOT TRUE)
    SELECT (SELECT max(n.id) FROM page n HAVING EXISTS (SELECT FROM {{own}}node more WHERE more.id > max(n.id))),
           (SELECT count(*) FROM wrong)
    INTO last, wrong;
END
$body$;
{{/slotted}}

-- What no node can show: whether there are entries or buckets that no tree has.
CREATE OR REPLACE FUNCTION {{fn}}audit_totals() RETURNS boolean
LANGUAGE sql STABLE AS $body$
    SELECT coalesce(sum(pgrank.total(n.entries)) FILTER (WHERE n.parent IS NULL), 0) = (SELECT count(*) FROM {{own}}entry e WHERE e.ordered)
       AND coalesce(sum(cardinality(n.entries)) FILTER (WHERE n.height = 1), 0) = (SELECT count(*) FROM {{own}}bucket)
       AND NOT EXISTS (SELECT FROM {{own}}unsettled)
    FROM {{own}}node n
$body$;
