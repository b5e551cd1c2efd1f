{{#slotted}}
-- Keeping buckets and nodes near their intended sizes. Totals are running ones, so a split adds
-- elements to a node's arrays and a merge removes one; no other total changes.

-- Writes a node back. One with too many or too few children is dealt out afresh, with a sibling if
-- need be, which changes its parent in turn. The root keeps its id as the tree grows and shrinks.
CREATE OR REPLACE FUNCTION {{fn}}store(here {{own}}branch) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    above {{own}}branch;
    sibling {{own}}branch;
    piece {{own}}branch;
    width integer;
    most integer;  -- children that a node of its height may have
    pieces integer;
    first integer;  -- `here` takes the place of above.children[first..last]
    last integer;
BEGIN
    LOOP
        width := cardinality(here.children);
        IF here.parent IS NULL AND here.height > 1 AND width = 1 THEN
            SELECT n.* INTO STRICT piece FROM {{own}}branch n WHERE n.id = here.children[1];
            DELETE FROM {{own}}node n WHERE n.id = piece.id;
            here := ROW(here.id, NULL, piece.height, piece.children, piece.entries, piece.ties);
            CONTINUE;
        END IF;
        most := CASE WHEN here.height = 1 THEN {{leaf_fanout}} ELSE {{fanout}} END;
        EXIT WHEN width <= most AND (here.parent IS NULL OR width >= greatest(most / 4, 2));

        IF here.parent IS NULL THEN
            above := ROW(here.id, NULL, here.height + 1, '{}', '{}', '{}');
            first := 1;
            last := 0;
        ELSE
            SELECT n.* INTO STRICT above FROM {{own}}branch n WHERE n.id = here.parent;
            first := array_position(above.children, here.id);
            last := first;
            IF width <= most THEN
                first := greatest(first - 1, 1);
                last := first + 1;
                SELECT n.* INTO STRICT sibling FROM {{own}}branch n
                WHERE n.id = (array_remove(above.children[first:last], here.id))[1];
                here := CASE WHEN here.id = above.children[first] THEN {{fn}}join(here, sibling)
                             ELSE {{fn}}join(sibling, here) END;
                width := cardinality(here.children);
            END IF;
            DELETE FROM {{own}}node n WHERE n.id = ANY (above.children[first:last]);
        END IF;

        pieces := CASE WHEN width <= most THEN 1 ELSE ceil(width / (most * 0.75)) END;
        sibling := ROW(NULL, NULL, NULL, above.children[last + 1:], above.entries[last + 1:], above.ties[last + 1:]);
        above := ROW(above.id, above.parent, above.height,
                     above.children[:first - 1], above.entries[:first - 1], above.ties[:first - 1]);
        FOR i IN 1..pieces LOOP
            first := (i - 1)::bigint * width / pieces + 1;
            last := i::bigint * width / pieces;
            piece := ROW(nextval({{ids}}), above.id, here.height, here.children[first:last],
                         pgrank.plus(here.entries[first:last], -coalesce(here.entries[first - 1], 0)),
                         pgrank.plus(here.ties[first:last], -coalesce(here.ties[first - 1], 0)));
            INSERT INTO {{own}}node (id, parent, slot, height, entries, ties)
            VALUES (piece.id, piece.parent, cardinality(above.children) + 1, piece.height, piece.entries, piece.ties);
            PERFORM {{fn}}adopt(piece);
            above.children := above.children || piece.id;
            above.entries := above.entries || pgrank.total(above.entries) + pgrank.total(piece.entries);
            above.ties := above.ties || pgrank.total(above.ties) + pgrank.total(piece.ties);
        END LOOP;
        here := ROW(above.id, above.parent, above.height,
                    above.children || sibling.children, above.entries || sibling.entries, above.ties || sibling.ties);
    END LOOP;

    UPDATE {{own}}node n SET height = here.height, entries = here.entries, ties = here.ties, {{> next_write}} WHERE n.id = here.id;
    PERFORM {{fn}}adopt(here);
END
$body$;

CREATE OR REPLACE FUNCTION {{fn}}join(a {{own}}branch, b {{own}}branch) RETURNS {{own}}branch
LANGUAGE plpgsql IMMUTABLE AS $body$
BEGIN
    RETURN ROW(a.id, a.parent, a.height, a.children || b.children,
               a.entries || pgrank.plus(b.entries, pgrank.total(a.entries)),
               a.ties || pgrank.plus(b.ties, pgrank.total(a.ties)));
END
$body$;

-- Gives a node's children their slots in it.
CREATE OR REPLACE FUNCTION {{fn}}adopt(here {{own}}branch) RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
    IF here.height = 1 THEN
        UPDATE {{own}}bucket b SET node = here.id, slot = array_position(here.children, b.id)
        WHERE b.id = ANY (here.children) AND (b.node, b.slot) IS DISTINCT FROM (here.id, array_position(here.children, b.id));
    ELSE
        UPDATE {{own}}node n SET parent = here.id, slot = array_position(here.children, n.id)
        WHERE n.id = ANY (here.children) AND (n.parent, n.slot) IS DISTINCT FROM (here.id, array_position(here.children, n.id));
    END IF;
END
$body$;

-- Cuts the bucket in one slot of a node at every `step`th of its entries, of which these are the samples.
CREATE OR REPLACE FUNCTION {{fn}}split(
    cut {{own}}bucket, here {{own}}branch, slot integer, samples {{own}}sample[], step bigint) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    entry {{own}}sample := samples[1];
    continues boolean := cut.kind > 0 AND {{entry.order = cut}};  -- the first tie is the cut's own
    entries_before bigint := coalesce(here.entries[slot - 1], 0);
    ties_before bigint := coalesce(here.ties[slot - 1], 0) - (continues AND cut.kind = 2)::integer;
    tie bigint := 1;                                              -- that of the latest sample
    head bigint := CASE WHEN continues THEN coalesce(cut.head, cut.id) END;
    made integer := 0;
    cuts {{own}}bucket[] := '{}';
    entries bigint[] := '{}';
    ties bigint[] := '{}';
BEGIN
    -- Cut where the sample's tie starts, and at the sample as well if that is far behind.
    FOREACH entry IN ARRAY samples[2:] LOOP
        IF head IS NULL OR entry.nth_tie <> tie THEN
            tie := entry.nth_tie;
            head := nextval({{ids}});
            made := made + 1;
            cuts[made] := ROW(head, here.id, NULL, slot + made, 1, {{#sorted , }}entry.{{column}}{{/sorted}});
            entries[made] := entries_before + entry.tie_start;
            ties[made] := ties_before + tie - 1;
        END IF;
        IF 2 * (entry.passed - entry.tie_start) >= step THEN
            made := made + 1;
            cuts[made] := ROW(nextval({{ids}}), here.id, head, slot + made, 2, {{#sorted , }}entry.{{column}}{{/sorted}});
            entries[made] := entries_before + entry.passed;
            ties[made] := ties_before + tie;
        END IF;
    END LOOP;

    INSERT INTO {{own}}bucket SELECT * FROM unnest(cuts);
    here.children := here.children[:slot] || ARRAY(SELECT c.id FROM unnest(cuts) c) || here.children[slot + 1:];
    here.entries := here.entries[:slot - 1] || entries || here.entries[slot:];
    here.ties := here.ties[:slot - 1] || ties || here.ties[slot:];
    PERFORM {{fn}}store(here);
END
$body$;

-- Splits a bucket that has grown too large, or merges a small one with its neighbours.
CREATE OR REPLACE FUNCTION {{fn}}tidy(bucket bigint) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    cut {{own}}bucket;
    here {{own}}branch;
    slot integer;
    size bigint;
    step bigint;
BEGIN
    <<again>>
    LOOP
        SELECT b.* INTO cut FROM {{own}}bucket b WHERE b.id = bucket;
        EXIT WHEN NOT FOUND;  -- merged away on behalf of a neighbour
        SELECT n.* INTO STRICT here FROM {{own}}branch n WHERE n.id = cut.node;
        slot := cut.slot;
        size := here.entries[slot] - coalesce(here.entries[slot - 1], 0);

        IF size > {{bucket_max}} THEN
            step := ceil(size / ceil(size::numeric / {{bucket_size}}));
            PERFORM {{fn}}split(cut, here, slot, (
                WITH run AS (SELECT * FROM ({{> entries_from_any_cut}}) e LIMIT size)
                SELECT s.samples FROM ({{> samples}}) s), step);
        ELSIF size < {{bucket_min}} THEN
            FOR later IN greatest(slot, 2)..least(slot + 1, cardinality(here.children)) LOOP
                CONTINUE WHEN here.entries[later] - coalesce(here.entries[later - 2], 0) > {{bucket_max}};
                DELETE FROM {{own}}bucket b
                WHERE b.id = here.children[later]
                  AND NOT EXISTS (SELECT FROM {{own}}bucket inside WHERE inside.head = here.children[later]);
                CONTINUE WHEN NOT FOUND;
                bucket := here.children[later - 1];
                here.children := here.children[:later - 1] || here.children[later + 1:];
                here.entries := here.entries[:later - 2] || here.entries[later:];
                here.ties := here.ties[:later - 2] || here.ties[later:];
                PERFORM {{fn}}store(here);
                CONTINUE again;
            END LOOP;
        END IF;
        EXIT;
    END LOOP;
END
$body$;
{{/slotted}}
