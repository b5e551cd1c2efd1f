-- What the daemon calls to write entries.

-- Applies one batch. `so_far` is the number of changes in the transaction, these included.
CREATE OR REPLACE FUNCTION {{schema}}._apply(changes text[], so_far bigint) RETURNS void
LANGUAGE plpgsql {{> writer}} AS $body$
DECLARE
    counted boolean := EXISTS (SELECT FROM {{schema}}._bucket b WHERE b.kind = 0);
    moves {{schema}}._move[];
    missing bigint;
BEGIN
    -- Counting a move costs about as much as recounting an eighth of a page of entries.
    IF counted AND so_far > 1000 + 8 * pg_relation_size({{entry_table}}) / 8192 THEN
        PERFORM {{schema}}._uncount();
        counted := false;
    END IF;

    -- One statement, so that every look-up sees the entries as they were before the batch.
    WITH change AS MATERIALIZED (
        SELECT c.retracts, c.adds, held.ctid AS tid, {{#sorted}}held.{{column}} AS held_{{column}}, {{/sorted}}
               {{#columns , }}CASE WHEN c.carried[{{n}}] THEN origin.{{column}} ELSE c.{{column}} END AS {{column}}{{/columns}},
               c.retracts AND held.ctid IS NULL OR c.carried IS NOT NULL AND origin.keyed IS NULL AS lost
        FROM unnest(changes::{{schema}}._change[]) c
        CROSS JOIN LATERAL (SELECT {{#identity , }}c.origin_{{column}} AS {{column}}{{/identity}}) o
        LEFT JOIN LATERAL (SELECT e.ctid, e.* FROM {{schema}}._entry e
                           WHERE c.retracts AND e.keyed AND {{e.identity = c}} LIMIT 1) held ON true
        LEFT JOIN LATERAL (SELECT e.* FROM {{schema}}._entry e
                           WHERE c.carried IS NOT NULL AND e.keyed AND {{e.identity = o}} LIMIT 1) origin ON true),
    deleted AS (
        DELETE FROM {{schema}}._entry e
        WHERE e.ctid = ANY (ARRAY(SELECT c.tid FROM change c WHERE NOT c.adds))
        RETURNING 1),
    -- Most of an application's updates are to columns that the index does not hold.
    updated AS (
        UPDATE {{schema}}._entry e SET {{#columns , }}{{column}} = c.{{column}}{{/columns}}
        FROM change c
        WHERE c.adds AND e.ctid = c.tid
          AND record_image_ne(ROW({{#columns , }}e.{{column}}::{{base_type}}{{/columns}}),
                              ROW({{#columns , }}c.{{column}}::{{base_type}}{{/columns}}))),
    -- The deletes go first, since keys that print differently, as 1.0 and 1.00 do, may be equal.
    inserted AS (
        INSERT INTO {{schema}}._entry
        SELECT {{#columns , }}c.{{column}}{{/columns}} FROM change c
        WHERE NOT c.retracts AND (SELECT count(*) FROM deleted) >= 0)
    SELECT (SELECT count(*) FROM change c WHERE c.lost),
           ARRAY(SELECT ROW(m.diff, {{#sorted , }}m.{{column}}{{/sorted}})::{{schema}}._move
                 FROM change c,
                      LATERAL (SELECT {{#sorted , }}c.held_{{column}} AS {{column}}{{/sorted}}) held,
                      LATERAL (SELECT -1 AS diff, {{#sorted , }}held.{{column}}::{{base_type}}{{/sorted}} WHERE c.retracts
                               UNION ALL
                               SELECT 1, {{#sorted , }}c.{{column}}::{{base_type}}{{/sorted}} WHERE c.adds) m
                 WHERE counted AND NOT (c.retracts AND c.adds AND {{held.sort = c}}))
    INTO missing, moves;

    IF missing > 0 THEN
        RAISE EXCEPTION '% changed rows are not in the side tables', missing USING ERRCODE = 'data_corrupted';
    ELSIF cardinality(moves) > 0 THEN
        PERFORM {{schema}}._count_moves(moves);
    END IF;
END
$body$;

-- Removes every entry. TRUNCATE would wait for readers and empty their snapshots.
CREATE OR REPLACE FUNCTION {{schema}}._clear() RETURNS void
LANGUAGE sql AS $body$
    SELECT {{schema}}._uncount();
    DELETE FROM {{schema}}._entry;
$body$;
