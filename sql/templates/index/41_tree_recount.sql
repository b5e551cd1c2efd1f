-- Counting everything afresh, which is cheaper after a large batch.

-- Drops the tree. Batches then go uncounted until settle().
CREATE OR REPLACE FUNCTION {{fn}}uncount() RETURNS void
LANGUAGE sql AS $body$
    DELETE FROM {{own}}unsettled;
    INSERT INTO {{own}}unsettled VALUES (NULL);
    DELETE FROM {{own}}bucket;
    DELETE FROM {{own}}node;
$body$;

-- Samples every partition. Sorting the table is much faster than fetching its rows in an index's order.
CREATE OR REPLACE FUNCTION {{fn}}survey(step bigint)
RETURNS TABLE ({{#partition}}{{column}} {{type}}, {{/partition}}samples {{own}}sample[], size bigint, ties bigint)
LANGUAGE sql STABLE SET enable_seqscan = on SET enable_sort = on SET enable_indexscan = off SET parallel_tuple_cost = 0 AS $body$
    WITH run AS (SELECT * FROM {{own}}entry e WHERE e.ordered)
    {{> samples}}
$body$;

{{#slotted}}
-- Counts the moves that were left to it, or after uncount() makes the groups and the tree afresh. It must
-- run before a commit that readers will see.
CREATE OR REPLACE FUNCTION {{fn}}settle() RETURNS void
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
    PERFORM {{fn}}regroup(NULL, counted => false);
    {{/grouped}}

    -- Each partition starts as one bucket.
    FOR large IN
        WITH part AS MATERIALIZED (SELECT nextval({{ids}}) AS id, * FROM {{fn}}survey({{bucket_size}})),
        first AS (
            INSERT INTO {{own}}bucket AS b (id, node, slot, kind {{#partition}}, {{column}}{{/partition}})
            SELECT id, id, 1, 0 {{#partition}}, {{column}}{{/partition}} FROM part),
        root AS (
            INSERT INTO {{own}}node (id, height, entries, ties) SELECT id, 1, ARRAY[size], ARRAY[ties] FROM part)
        SELECT id, samples FROM part WHERE size > {{bucket_max}}
    LOOP
        PERFORM {{fn}}split(b, n, 1, large.samples, {{bucket_size}})
        FROM {{own}}bucket b, {{own}}branch n WHERE b.id = large.id AND n.id = large.id;
    END LOOP;
END
$body$;
{{/slotted}}
