-- Written by: go test ./sql -update
-- Comments are left out, and so are statements that an earlier shape in shapes_test.go has.

CREATE SCHEMA IF NOT EXISTS board;

CREATE TABLE board._entry (
    c1 bigint
        NOT NULL
        ,
    c2 integer
        NOT NULL
        ,
    keyed boolean NOT NULL DEFAULT true,
    ordered boolean NOT NULL DEFAULT true
) WITH (fillfactor = 70,
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);
ALTER TABLE board._entry REPLICA IDENTITY FULL;

CREATE TABLE board._bucket (
    id bigint PRIMARY KEY,
    node bigint NOT NULL,
    head bigint,
    slot integer NOT NULL,
    kind smallint NOT NULL,
    c1 bigint, c2 bigint
) WITH (
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);

CREATE UNIQUE INDEX _bucket_first ON board._bucket (kind) WHERE kind = 0;

CREATE INDEX _bucket_cut ON board._bucket ((c2) DESC NULLS FIRST, kind, (c1) ASC NULLS LAST) WHERE kind > 0;

CREATE INDEX _bucket_head ON board._bucket (head) WHERE head IS NOT NULL;

CREATE INDEX _bucket_slot ON board._bucket (node, slot);

CREATE TABLE board._node (
    id bigint,
    parent bigint,
    generation bigint DEFAULT 0,
    slot integer,
    height smallint NOT NULL,
    writes smallint NOT NULL DEFAULT 0,
    entries integer[] NOT NULL,
    ties integer[] NOT NULL,
    PRIMARY KEY (id, generation)
) WITH (
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);
ALTER TABLE board._node
    ALTER entries SET STORAGE PLAIN, ALTER ties SET STORAGE PLAIN, ALTER entries SET STATISTICS 0, ALTER ties SET STATISTICS 0,
    SET (fillfactor = 50);

CREATE INDEX _node_slot ON board._node (parent, slot, generation) WHERE parent IS NOT NULL;

CREATE VIEW board._branch AS
SELECT n.id, n.parent, n.height::integer,
       CASE WHEN n.height = 1 THEN ARRAY(SELECT b.id FROM board._bucket b WHERE b.node = n.id ORDER BY b.slot)
            ELSE ARRAY(SELECT c.id FROM board._node c WHERE c.parent = n.id ORDER BY c.slot) END AS children,
       n.entries::bigint[], n.ties::bigint[]
FROM board._node n;

CREATE SEQUENCE board._ids CACHE 32 OWNED BY board._node.id;

CREATE TYPE board._probe AS (c1 bigint, c2 bigint);

CREATE TYPE board._move AS (diff integer, c1 bigint, c2 bigint);

CREATE TABLE board._unsettled (moves board._move[]) WITH (
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);
ALTER TABLE board._unsettled ALTER moves SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;

CREATE TYPE board._sample AS (
    passed bigint, tie_start bigint, nth_tie bigint, c1 bigint, c2 bigint
);

CREATE TYPE board._change AS (
    retracts boolean,
    adds boolean,
    carried boolean[],
    origin_c1 bigint,
    c1 bigint, c2 integer
);
DO $body$
BEGIN
    CREATE TYPE board._row AS (rank bigint, dense_rank bigint, row_number bigint, id bigint, score integer);
EXCEPTION WHEN duplicate_object THEN
    NULL;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__before(bucket bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    cut record;
BEGIN
    SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before
 INTO STRICT cut FROM board._bucket b WHERE b.id = bucket;
LOOP
    SELECT n.parent, n.slot,
           cut.entries_before + coalesce(n.entries[
cut.slot
 - 1], 0), cut.ties_before + coalesce(n.ties[
cut.slot
 - 1], 0)
    INTO cut.node, cut.slot, cut.entries_before, cut.ties_before
    FROM board._node n WHERE n.id = cut.node
ORDER BY n.generation DESC
;
    EXIT WHEN cut.node IS NULL;
END LOOP;
IF NOT FOUND THEN
    PERFORM pgrank.miss_node();
END IF;
    RETURN cut.entries_before;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__seek(
    here board._node, nth bigint, by_ties boolean,
    OUT cut board._bucket, OUT entries bigint, OUT ties bigint, OUT tie_rank bigint)
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    passed integer;
BEGIN
    entries := 0;
    ties := 0;
    LOOP
        passed := CASE WHEN by_ties THEN width_bucket((nth - ties - 1)::integer, here.ties)
                       ELSE width_bucket((nth - entries - 1)::integer, here.entries) END;
        entries := entries + coalesce(here.entries[passed], 0);
        ties := ties + coalesce(here.ties[passed], 0);
        EXIT WHEN here.height = 1;
        SELECT n.* INTO here FROM board._node n WHERE n.parent = here.id AND n.slot = passed + 1
ORDER BY n.generation DESC
;
        IF NOT FOUND THEN
            PERFORM pgrank.miss_node();
        END IF;
    END LOOP;
    SELECT b.* INTO STRICT cut FROM board._bucket b WHERE b.node = here.id AND b.slot = passed + 1;
    IF cut.kind = 2 THEN
        tie_rank := 1 + board.v1__before(cut.head);
    END IF;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__range(root board._node, first bigint, last bigint, max_rows bigint, reverse boolean)
RETURNS SETOF board._row
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    before record;
    cut board._bucket;
    tie board._bucket;
    entry record;
    rank bigint;
    dense_rank bigint;
    row_number bigint;
BEGIN
    first := greatest(first, 1);
    last := least(last, pgrank.total(root.entries));
    IF first > last OR max_rows <= 0 THEN
        RETURN;
    END IF;
    max_rows := least(max_rows, last - first + 1);
    IF reverse THEN
        RETURN QUERY SELECT * FROM board.v1__range(root, last - max_rows + 1, last, NULL, false) r ORDER BY r.row_number DESC;
        RETURN;
    END IF;
    before := board.v1__seek(root, first, false);
    cut := before.cut;
    tie := cut;
    rank := before.tie_rank;
    dense_rank := before.ties;
    row_number := before.entries;
    IF cut.kind = 1 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) <= (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((entry.c2) = (tie.c2)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c2 := entry.c2;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2)::board._row;
            END IF;
        END LOOP;
    END IF;
    IF cut.kind = 2 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND ((e.c2) = (cut.c2)) AND (e.c1) >= (cut.c1) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) < (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((entry.c2) = (tie.c2)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c2 := entry.c2;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2)::board._row;
            END IF;
        END LOOP;
    END IF;
    IF cut.kind = 0 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((entry.c2) = (tie.c2)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c2 := entry.c2;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2)::board._row;
            END IF;
        END LOOP;
    END IF;
END;
$body$;

CREATE OR REPLACE FUNCTION board.v1__count_through(root board._node, bound bigint, dense boolean) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    before record;
BEGIN
    IF bound < 1 THEN
        RETURN 0;
    ELSIF NOT dense THEN
        bound := (SELECT r.dense_rank FROM board.v1__range(root, bound, bound, NULL, false) r);
    END IF;
    IF bound IS NULL OR bound >= pgrank.total(root.ties) THEN
        RETURN pgrank.total(root.entries);
    END IF;
    before := board.v1__seek(root, bound + 1, true);
    RETURN (SELECT min(r.rank) - 1 FROM board.v1__range(root, before.entries + 1, NULL, 128 + 1, false) r
            WHERE r.dense_rank > bound);
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__count_before(
    root board._node, home board._probe, probe board._probe, terms integer, inclusive boolean) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    cut board._bucket;
BEGIN
    IF terms >= 1 AND num_nulls(probe.c2) = 1 THEN
        terms := 1 - 1;
        inclusive := NOT true;
    END IF;
    IF root.id IS NULL OR terms = 0 THEN
        RETURN CASE WHEN inclusive THEN pgrank.total(root.entries) ELSE 0 END;
    END IF;
    SELECT * INTO STRICT cut FROM (
        (SELECT b.* FROM board._bucket b
         WHERE terms = 1 AND inclusive AND b.kind > 0 AND (true) AND (b.c2) = (probe.c2)
         ORDER BY (b.c2) ASC NULLS LAST, b.kind DESC, (b.c1) DESC NULLS FIRST)
        UNION ALL
        (SELECT b.* FROM board._bucket b
         WHERE terms >= 1 AND b.kind > 0 AND (true) AND (b.c2) > (probe.c2)
         ORDER BY (b.c2) ASC NULLS LAST, b.kind DESC, (b.c1) DESC NULLS FIRST)
        UNION ALL
        SELECT b.* FROM board._bucket b WHERE b.id = root.id
        LIMIT 1) b;
    RETURN board.v1__before(cut.id) + (
        SELECT count(*) FROM (SELECT * FROM (
SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) <= (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 1
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND ((e.c2) = (cut.c2)) AND (e.c1) >= (cut.c1) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) < (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 2
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 0
) e LIMIT 128) e
        WHERE EXISTS (
            SELECT WHERE terms >= 1 AND (e.c2) > (probe.c2) OR terms = 1 AND inclusive AND (e.c2) = (probe.c2)
        ));
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__between(
    root board._node, home board._probe, low bigint, high bigint, OUT first bigint, OUT last bigint)
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    probe board._probe;
    unbounded boolean;
BEGIN
    probe.c2 := CASE WHEN true THEN high ELSE low END;
    unbounded := num_nulls(probe.c2) = 1;
    first := 1 + CASE WHEN unbounded AND NOT true THEN 0
                      ELSE board.v1__count_before(root, home, probe, 1, unbounded) END;
    probe.c2 := CASE WHEN true THEN low ELSE high END;
    unbounded := num_nulls(probe.c2) = 1;
    last := CASE WHEN unbounded AND true THEN pgrank.total(root.entries)
                 ELSE board.v1__count_before(root, home, probe, 1, NOT unbounded) END;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__rank_of(bigint) RETURNS SETOF board._row
LANGUAGE plpgsql STABLE ROWS 1 AS $body$
#variable_conflict use_column
DECLARE
    probe record;
    cut record;
BEGIN
    SELECT e.* INTO probe FROM board._entry e, (SELECT $1 AS c1) k
    WHERE e.keyed AND ((e.c1) = (k.c1)) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
      ;
    IF NOT FOUND THEN
        RETURN;
    END IF;
SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before
 INTO cut FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind > 0 AND (true) AND (b.c2) >= (probe.c2)
 ORDER BY (b.c2) ASC NULLS LAST, b.kind DESC, (b.c1) DESC NULLS FIRST)
) b;
IF NOT FOUND THEN
    SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before
 INTO STRICT cut FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b;
ELSIF cut.kind = 2 THEN
    IF ((cut.c2) = (probe.c2)) AND ((probe.c1) < (cut.c1)) THEN
        SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before
 INTO STRICT cut FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind = 2 AND ((b.c2) = (probe.c2)) AND (b.c1) <= (probe.c1) ORDER BY (b.c1) DESC NULLS FIRST)
UNION ALL
(SELECT b.* FROM board._bucket b WHERE b.kind = 1 AND ((b.c2) = (probe.c2)))
LIMIT 1
) b;
    END IF;
END IF;
LOOP
    SELECT n.parent, n.slot,
           cut.entries_before + coalesce(n.entries[
cut.slot
 - 1], 0), cut.ties_before + coalesce(n.ties[
cut.slot
 - 1], 0)
    INTO cut.node, cut.slot, cut.entries_before, cut.ties_before
    FROM board._node n WHERE n.id = cut.node
ORDER BY n.generation DESC
;
    EXIT WHEN cut.node IS NULL;
END LOOP;
IF NOT FOUND THEN
    PERFORM pgrank.miss_node();
END IF;
IF
cut.kind = 1 AND NOT ((cut.c2) = (probe.c2)) THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE ((e.c2) > (probe.c2))),
           cut.ties_before + count(DISTINCT ((e.c2))) ,
           cut.entries_before + count(*),
           probe.c1, probe.c2
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) <= (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE ((e.c2) >= (probe.c2))
                         ) e
          ) e
    WHERE (CASE WHEN ((e.c2) = (probe.c2)) IS NOT TRUE THEN (e.c2) >= (probe.c2) ELSE (e.c1) <= (probe.c1) END);
ELSIF
cut.kind = 2 AND NOT ((cut.c2) = (probe.c2)) THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE ((e.c2) > (probe.c2))),
           cut.ties_before + count(DISTINCT ((e.c2))) FILTER (WHERE NOT ((e.c2) = (cut.c2))),
           cut.entries_before + count(*),
           probe.c1, probe.c2
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND ((e.c2) = (cut.c2)) AND (e.c1) >= (cut.c1) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) < (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE ((e.c2) >= (probe.c2))
                         ) e
          ) e
    WHERE (CASE WHEN ((e.c2) = (probe.c2)) IS NOT TRUE THEN (e.c2) >= (probe.c2) ELSE (e.c1) <= (probe.c1) END);
ELSIF
cut.kind = 0  THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE ((e.c2) > (probe.c2))),
           cut.ties_before + count(DISTINCT ((e.c2))) ,
           cut.entries_before + count(*),
           probe.c1, probe.c2
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE ((e.c2) >= (probe.c2))
                         ) e
          ) e
    WHERE (CASE WHEN ((e.c2) = (probe.c2)) IS NOT TRUE THEN (e.c2) >= (probe.c2) ELSE (e.c1) <= (probe.c1) END);
ELSIF cut.kind = 1 THEN
    RETURN QUERY
    SELECT cut.entries_before + 1, cut.ties_before + 1, cut.entries_before + count(*), probe.c1, probe.c2
    FROM (
        SELECT FROM board._entry e WHERE e.ordered AND ((e.c2) = (probe.c2)) AND (e.c1) <= (probe.c1)
    ) e;
ELSE
    RETURN QUERY
    SELECT board.v1__before(cut.head) + 1, cut.ties_before, cut.entries_before + count(*), probe.c1, probe.c2
    FROM (SELECT * FROM (
              (SELECT e.c1, e.c2 FROM board._entry e
               WHERE e.ordered AND ((e.c2) = (cut.c2)) AND (e.c1) >= (cut.c1) AND ((e.c1) <= (probe.c1))
               ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
          ) e LIMIT 128) e
    WHERE ((e.c1) <= (probe.c1));
END IF;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__store(here board._branch) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    above board._branch;
    sibling board._branch;
    piece board._branch;
    width integer;
    most integer;
    pieces integer;
    first integer;
    last integer;
BEGIN
    LOOP
        width := cardinality(here.children);
        IF here.parent IS NULL AND here.height > 1 AND width = 1 THEN
            SELECT n.* INTO STRICT piece FROM board._branch n WHERE n.id = here.children[1];
            DELETE FROM board._node n WHERE n.id = piece.id;
            here := ROW(here.id, NULL, piece.height, piece.children, piece.entries, piece.ties);
            CONTINUE;
        END IF;
        most := CASE WHEN here.height = 1 THEN 64 ELSE 480 END;
        EXIT WHEN width <= most AND (here.parent IS NULL OR width >= greatest(most / 4, 2));
        IF here.parent IS NULL THEN
            above := ROW(here.id, NULL, here.height + 1, '{}', '{}', '{}');
            first := 1;
            last := 0;
        ELSE
            SELECT n.* INTO STRICT above FROM board._branch n WHERE n.id = here.parent;
            first := array_position(above.children, here.id);
            last := first;
            IF width <= most THEN
                first := greatest(first - 1, 1);
                last := first + 1;
                SELECT n.* INTO STRICT sibling FROM board._branch n
                WHERE n.id = (array_remove(above.children[first:last], here.id))[1];
                here := CASE WHEN here.id = above.children[first] THEN board.v1__join(here, sibling)
                             ELSE board.v1__join(sibling, here) END;
                width := cardinality(here.children);
            END IF;
            DELETE FROM board._node n WHERE n.id = ANY (above.children[first:last]);
        END IF;
        pieces := CASE WHEN width <= most THEN 1 ELSE ceil(width / (most * 0.75)) END;
        sibling := ROW(NULL, NULL, NULL, above.children[last + 1:], above.entries[last + 1:], above.ties[last + 1:]);
        above := ROW(above.id, above.parent, above.height,
                     above.children[:first - 1], above.entries[:first - 1], above.ties[:first - 1]);
        FOR i IN 1..pieces LOOP
            first := (i - 1)::bigint * width / pieces + 1;
            last := i::bigint * width / pieces;
            piece := ROW(nextval('board._ids'), above.id, here.height, here.children[first:last],
                         pgrank.plus(here.entries[first:last], -coalesce(here.entries[first - 1], 0)),
                         pgrank.plus(here.ties[first:last], -coalesce(here.ties[first - 1], 0)));
            INSERT INTO board._node (id, parent, slot, height, entries, ties)
            VALUES (piece.id, piece.parent, cardinality(above.children) + 1, piece.height, piece.entries, piece.ties);
            PERFORM board.v1__adopt(piece);
            above.children := above.children || piece.id;
            above.entries := above.entries || pgrank.total(above.entries) + pgrank.total(piece.entries);
            above.ties := above.ties || pgrank.total(above.ties) + pgrank.total(piece.ties);
        END LOOP;
        here := ROW(above.id, above.parent, above.height,
                    above.children || sibling.children, above.entries || sibling.entries, above.ties || sibling.ties);
    END LOOP;
    UPDATE board._node n SET height = here.height, entries = here.entries, ties = here.ties,
writes = (n.writes + 1) % 8, generation = n.generation + n.writes / 7
 WHERE n.id = here.id;
    PERFORM board.v1__adopt(here);
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__join(a board._branch, b board._branch) RETURNS board._branch
LANGUAGE plpgsql IMMUTABLE AS $body$
BEGIN
    RETURN ROW(a.id, a.parent, a.height, a.children || b.children,
               a.entries || pgrank.plus(b.entries, pgrank.total(a.entries)),
               a.ties || pgrank.plus(b.ties, pgrank.total(a.ties)));
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__adopt(here board._branch) RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
    IF here.height = 1 THEN
        UPDATE board._bucket b SET node = here.id, slot = array_position(here.children, b.id)
        WHERE b.id = ANY (here.children) AND (b.node, b.slot) IS DISTINCT FROM (here.id, array_position(here.children, b.id));
    ELSE
        UPDATE board._node n SET parent = here.id, slot = array_position(here.children, n.id)
        WHERE n.id = ANY (here.children) AND (n.parent, n.slot) IS DISTINCT FROM (here.id, array_position(here.children, n.id));
    END IF;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__split(
    cut board._bucket, here board._branch, slot integer, samples board._sample[], step bigint) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    entry board._sample := samples[1];
    continues boolean := cut.kind > 0 AND ((entry.c2) = (cut.c2));
    entries_before bigint := coalesce(here.entries[slot - 1], 0);
    ties_before bigint := coalesce(here.ties[slot - 1], 0) - (continues AND cut.kind = 2)::integer;
    tie bigint := 1;
    head bigint := CASE WHEN continues THEN coalesce(cut.head, cut.id) END;
    made integer := 0;
    cuts board._bucket[] := '{}';
    entries bigint[] := '{}';
    ties bigint[] := '{}';
BEGIN
    FOREACH entry IN ARRAY samples[2:] LOOP
        IF head IS NULL OR entry.nth_tie <> tie THEN
            tie := entry.nth_tie;
            head := nextval('board._ids');
            made := made + 1;
            cuts[made] := ROW(head, here.id, NULL, slot + made, 1, entry.c1, entry.c2);
            entries[made] := entries_before + entry.tie_start;
            ties[made] := ties_before + tie - 1;
        END IF;
        IF 2 * (entry.passed - entry.tie_start) >= step THEN
            made := made + 1;
            cuts[made] := ROW(nextval('board._ids'), here.id, head, slot + made, 2, entry.c1, entry.c2);
            entries[made] := entries_before + entry.passed;
            ties[made] := ties_before + tie;
        END IF;
    END LOOP;
    INSERT INTO board._bucket SELECT * FROM unnest(cuts);
    here.children := here.children[:slot] || ARRAY(SELECT c.id FROM unnest(cuts) c) || here.children[slot + 1:];
    here.entries := here.entries[:slot - 1] || entries || here.entries[slot:];
    here.ties := here.ties[:slot - 1] || ties || here.ties[slot:];
    PERFORM board.v1__store(here);
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__tidy(bucket bigint) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    cut board._bucket;
    here board._branch;
    slot integer;
    size bigint;
    step bigint;
BEGIN
    <<again>>
    LOOP
        SELECT b.* INTO cut FROM board._bucket b WHERE b.id = bucket;
        EXIT WHEN NOT FOUND;
        SELECT n.* INTO STRICT here FROM board._branch n WHERE n.id = cut.node;
        slot := cut.slot;
        size := here.entries[slot] - coalesce(here.entries[slot - 1], 0);
        IF size > 128 THEN
            step := ceil(size / ceil(size::numeric / 64));
            PERFORM board.v1__split(cut, here, slot, (
                WITH run AS (SELECT * FROM (
SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) <= (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 1
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND ((e.c2) = (cut.c2)) AND (e.c1) >= (cut.c1) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) < (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 2
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 0
) e LIMIT size)
                SELECT s.samples FROM (
SELECT
       array_agg(ROW(passed, tie_start, nth_tie, e.c1, e.c2)::board._sample ORDER BY passed)
           FILTER (WHERE passed % step = 0) AS samples,
       count(*) AS size, max(nth_tie) AS ties
FROM (SELECT e.c1, e.c2,
             row_number() OVER places - 1 AS passed,
             rank() OVER ties - 1 AS tie_start, dense_rank() OVER ties AS nth_tie
      FROM run e
      WINDOW places AS ( ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST ROWS UNBOUNDED PRECEDING),
             ties AS ( ORDER BY (e.c2) DESC NULLS FIRST ROWS UNBOUNDED PRECEDING)) e
GROUP BY ()
HAVING count(*) > 0
) s), step);
        ELSIF size < 16 THEN
            FOR later IN greatest(slot, 2)..least(slot + 1, cardinality(here.children)) LOOP
                CONTINUE WHEN here.entries[later] - coalesce(here.entries[later - 2], 0) > 128;
                DELETE FROM board._bucket b
                WHERE b.id = here.children[later]
                  AND NOT EXISTS (SELECT FROM board._bucket inside WHERE inside.head = here.children[later]);
                CONTINUE WHEN NOT FOUND;
                bucket := here.children[later - 1];
                here.children := here.children[:later - 1] || here.children[later + 1:];
                here.entries := here.entries[:later - 2] || here.entries[later:];
                here.ties := here.ties[:later - 2] || here.ties[later:];
                PERFORM board.v1__store(here);
                CONTINUE again;
            END LOOP;
        END IF;
        EXIT;
    END LOOP;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__count_moves(moves board._move[]) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    deltas pgrank.delta[];
BEGIN
    WITH first AS (
        INSERT INTO board._bucket (id, node, slot, kind )
        SELECT id, id, 1, 0
        FROM (SELECT nextval('board._ids') AS id, probe.*
              FROM (SELECT  FROM unnest(moves) m WHERE m.diff > 0
                    GROUP BY () HAVING count(*) > 0) probe
              WHERE (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) IS NULL) p
        RETURNING id)
    INSERT INTO board._node (id, height, entries, ties) SELECT id, 1, '{0}', '{0}' FROM first;
    WITH placed AS MATERIALIZED (
        SELECT probe.diff, coalesce(inside.node, cut.node) AS node, coalesce(inside.slot, cut.slot) AS slot,
               CASE WHEN inside.id IS NOT NULL THEN cut.head END AS head,
               CASE WHEN probe.gained = 0 THEN 0
                    WHEN EXISTS (SELECT FROM board._entry e WHERE e.ordered AND ((e.c2) = (probe.c2))
                                 OFFSET greatest(probe.gained, 0)) THEN 0
                    ELSE sign(probe.gained)::integer
               END AS ties
        FROM (SELECT m.*, CASE WHEN row_number() OVER tie = 1 THEN sum(m.diff) OVER tie ELSE 0 END AS gained
              FROM unnest(moves) m WINDOW tie AS (PARTITION BY (m.c2))) probe
        CROSS JOIN LATERAL (
(SELECT b.* FROM board._bucket b
 WHERE b.kind > 0 AND (true) AND (b.c2) >= (probe.c2)
 ORDER BY (b.c2) ASC NULLS LAST, b.kind DESC, (b.c1) DESC NULLS FIRST)
 UNION ALL
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
 LIMIT 1) cut
        LEFT JOIN LATERAL (
            SELECT * FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind = 2 AND ((b.c2) = (probe.c2)) AND (b.c1) <= (probe.c1) ORDER BY (b.c1) DESC NULLS FIRST)
UNION ALL
(SELECT b.* FROM board._bucket b WHERE b.kind = 1 AND ((b.c2) = (probe.c2)))
LIMIT 1
) b WHERE cut.kind = 2 AND ((cut.c2) = (probe.c2)) OFFSET 0) inside ON true)
    SELECT array_agg(ROW(d.node, d.slot, d.entries, d.ties)::pgrank.delta) INTO deltas
    FROM (SELECT node, slot, sum(entries) AS entries, sum(ties) AS ties
          FROM (SELECT node, slot, diff AS entries, CASE WHEN head IS NULL THEN ties ELSE 0 END AS ties FROM placed
                UNION ALL
                SELECT b.node, b.slot, 0, p.ties FROM placed p, LATERAL (SELECT * FROM board._bucket b WHERE b.id = p.head LIMIT 1) b
                WHERE p.ties <> 0 AND p.head IS NOT NULL) d
          GROUP BY node, slot) d
    WHERE d.entries <> 0 OR d.ties <> 0;
    PERFORM board.v1__add(deltas);
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__add(deltas pgrank.delta[]) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    level record;
    untidy bigint[];
    emptied bigint[];
BEGIN
    WHILE deltas IS NOT NULL LOOP
        WITH touched AS MATERIALIZED (
            SELECT (SELECT n.ctid FROM board._node n WHERE n.id = d.node
ORDER BY n.generation DESC
 LIMIT 1) AS tid,
                   array_agg(d.child::integer) AS slots, array_agg(d.entries::integer) AS entries, array_agg(d.ties::integer) AS ties,
                   sum(d.entries::integer) AS all_entries, sum(d.ties::integer) AS all_ties
            FROM unnest(deltas) d GROUP BY d.node),
        written AS (
            UPDATE board._node n
            SET entries = pgrank.add_at_slots(n.entries, t.slots, t.entries), ties = pgrank.add_at_slots(n.ties, t.slots, t.ties),
writes = (n.writes + 1) % 8, generation = n.generation + n.writes / 7
            FROM touched t WHERE n.ctid = t.tid
            RETURNING n.id, n.parent, n.slot, n.height, n.entries AS totals, t.slots, t.entries, t.all_entries, t.all_ties)
        SELECT array_agg(ROW(w.parent, w.slot, w.all_entries, w.all_ties)::pgrank.delta)
                   FILTER (WHERE w.parent IS NOT NULL AND (w.all_entries <> 0 OR w.all_ties <> 0)) AS above,
               array_agg(w.id) FILTER (WHERE w.parent IS NULL AND pgrank.total(w.totals) = 0) AS emptied,
               ARRAY(SELECT (SELECT b.id FROM board._bucket b WHERE b.node = s.id AND b.slot = s.slot)
                     FROM (SELECT w.id, w.totals, unnest(w.slots) AS slot, unnest(w.entries) AS gained FROM written w WHERE w.height = 1) s,
                          LATERAL (SELECT s.totals[s.slot] - coalesce(s.totals[s.slot - 1], 0)) b (size)
                     WHERE b.size > 128 OR b.size < 16 AND s.gained < 0) AS untidy,
               count(*) = (SELECT count(*) FROM touched) AS complete
        INTO level FROM written w;
        IF NOT level.complete THEN
            PERFORM pgrank.miss_node();
        END IF;
        deltas := level.above;
        untidy := untidy || level.untidy;
        emptied := emptied || level.emptied;
    END LOOP;
    WHILE emptied IS NOT NULL LOOP
        DELETE FROM board._bucket b WHERE b.node = ANY (emptied);
        DELETE FROM board._node n WHERE n.id = ANY (emptied);
        emptied := (SELECT array_agg(n.id) FROM board._node n WHERE n.parent = ANY (emptied));
    END LOOP;
    PERFORM board.v1__tidy(bucket) FROM unnest(untidy) bucket;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__uncount() RETURNS void
LANGUAGE sql AS $body$
    DELETE FROM board._unsettled;
    INSERT INTO board._unsettled VALUES (NULL);
    DELETE FROM board._bucket;
    DELETE FROM board._node;
$body$;

CREATE OR REPLACE FUNCTION board.v1__survey(step bigint)
RETURNS TABLE (samples board._sample[], size bigint, ties bigint)
LANGUAGE sql STABLE SET enable_seqscan = on SET enable_sort = on SET enable_indexscan = off SET parallel_tuple_cost = 0 AS $body$
    WITH run AS (SELECT * FROM board._entry e WHERE e.ordered)
SELECT
       array_agg(ROW(passed, tie_start, nth_tie, e.c1, e.c2)::board._sample ORDER BY passed)
           FILTER (WHERE passed % step = 0) AS samples,
       count(*) AS size, max(nth_tie) AS ties
FROM (SELECT e.c1, e.c2,
             row_number() OVER places - 1 AS passed,
             rank() OVER ties - 1 AS tie_start, dense_rank() OVER ties AS nth_tie
      FROM run e
      WINDOW places AS ( ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST ROWS UNBOUNDED PRECEDING),
             ties AS ( ORDER BY (e.c2) DESC NULLS FIRST ROWS UNBOUNDED PRECEDING)) e
GROUP BY ()
HAVING count(*) > 0
$body$;

CREATE OR REPLACE FUNCTION board.v1__settle() RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET enable_bitmapscan = off
SET work_mem = '32MB'
SET enable_parallel_append = off
 AS $body$
DECLARE
    moves board._move[] := ARRAY(SELECT unnest(u.moves) FROM board._unsettled u);
    large record;
BEGIN
    DELETE FROM board._unsettled;
    IF NOT FOUND THEN
        RETURN;
    ELSIF cardinality(moves) > 0 THEN
        PERFORM
board.v1__count_moves(moves)
;
        RETURN;
    END IF;
    FOR large IN
        WITH part AS MATERIALIZED (SELECT nextval('board._ids') AS id, * FROM board.v1__survey(64)),
        first AS (
            INSERT INTO board._bucket AS b (id, node, slot, kind )
            SELECT id, id, 1, 0  FROM part),
        root AS (
            INSERT INTO board._node (id, height, entries, ties) SELECT id, 1, ARRAY[size], ARRAY[ties] FROM part)
        SELECT id, samples FROM part WHERE size > 128
    LOOP
        PERFORM board.v1__split(b, n, 1, large.samples, 64)
        FROM board._bucket b, board._branch n WHERE b.id = large.id AND n.id = large.id;
    END LOOP;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__load(changes text[]) RETURNS void
LANGUAGE sql
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET enable_bitmapscan = off
SET work_mem = '32MB'
SET enable_parallel_append = off
 AS $body$
    WITH new_rows AS (SELECT * FROM
unnest(changes::board._change[])
)
INSERT INTO board._entry (c1, c2, ordered)
SELECT v.c1, v.c2, true
FROM new_rows v
;
$body$;

CREATE OR REPLACE FUNCTION board.v1__copy_statement() RETURNS text
LANGUAGE sql AS $body$
    SELECT CASE WHEN NOT (false OR false) THEN 'COPY ' || 'board._entry' || ' (c1, c2) FROM STDIN' END;
$body$;

CREATE OR REPLACE FUNCTION board.v1__apply(changes text[], so_far bigint) RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET enable_bitmapscan = off
SET work_mem = '32MB'
SET enable_parallel_append = off
 AS $body$
#variable_conflict use_column
DECLARE
    few CONSTANT bigint := 1000;
    counted boolean := NOT EXISTS (SELECT FROM board._unsettled u WHERE u.moves IS NULL);
    moves board._move[];
    missing bigint;
BEGIN
    IF counted AND so_far > few AND (so_far > few + 8 * pg_relation_size('board._entry') / 8192
                                     OR (SELECT sum(pg_column_size(u.moves)) FROM board._unsettled u) > 2 ^ 27) THEN
        PERFORM board.v1__uncount();
        counted := false;
    END IF;
WITH change AS MATERIALIZED (
    SELECT held.ctid AS tid, c.adds, held.ordered AS was_ordered, v.*, c.adds AS ordered,
           held.c1 AS held_c1, held.c2 AS held_c2,
           NOT (c.retracts AND c.adds) OR record_image_ne(
               ROW(held.c1::bigint, held.c2::integer, held.ordered),
               ROW(v.c1::bigint, v.c2::integer,
                   true)) AS differs,
           c.retracts AND held.ctid IS NULL OR c.carried IS NOT NULL AND origin.keyed IS NULL AS lost
    FROM
unnest(changes::board._change[])
 c
    CROSS JOIN LATERAL (SELECT c.origin_c1 AS c1) o
    LEFT JOIN LATERAL (SELECT e.ctid, e.* FROM board._entry e
                       WHERE c.retracts AND e.keyed AND ((e.c1) = (c.c1)) LIMIT 1) held ON true
    LEFT JOIN LATERAL (SELECT e.* FROM board._entry e
                       WHERE c.carried IS NOT NULL AND e.keyed AND ((e.c1) = (o.c1)) LIMIT 1) origin ON true
    CROSS JOIN LATERAL (
        SELECT CASE WHEN c.carried[1] THEN origin.c1 ELSE c.c1 END AS c1, CASE WHEN c.carried[2] THEN origin.c2 ELSE c.c2 END AS c2) v
    ),
deleted AS (
    DELETE FROM board._entry e
    WHERE e.ctid = ANY (ARRAY(SELECT c.tid FROM change c WHERE NOT c.adds))
    RETURNING 1),
updated AS (
    UPDATE board._entry e SET c1 = c.c1, c2 = c.c2, ordered = c.ordered
    FROM change c
    WHERE c.adds AND c.differs AND e.ctid = c.tid),
inserted AS (
    INSERT INTO board._entry (c1, c2, ordered)
    SELECT c.c1, c.c2, c.ordered FROM change c
    WHERE c.adds AND c.tid IS NULL AND (SELECT count(*) FROM deleted) >= 0)
SELECT ARRAY(
    SELECT ROW(m.diff, m.c1, m.c2)::board._move
    FROM change c,
         LATERAL (SELECT c.held_c1 AS c1, c.held_c2 AS c2) held,
         LATERAL (SELECT -1 AS diff, held.c1::bigint, held.c2::integer WHERE c.was_ordered
                  UNION ALL
                  SELECT 1, c.c1::bigint, c.c2::integer WHERE c.ordered) m
    WHERE counted AND c.differs AND (c.was_ordered AND c.ordered AND ((held.c2) = (c.c2) AND (held.c1) = (c.c1))) IS NOT TRUE)
, (SELECT count(*) FROM change c WHERE c.lost)
    INTO moves, missing;
    IF missing > 0 THEN
        RAISE EXCEPTION '% changed rows are not in the side tables', missing USING ERRCODE = 'data_corrupted';
    ELSIF cardinality(moves) > 0 AND so_far > few THEN
        INSERT INTO board._unsettled VALUES (moves);
    ELSIF cardinality(moves) > 0 THEN
        PERFORM
board.v1__count_moves(moves)
;
    END IF;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__clear() RETURNS void
LANGUAGE sql AS $body$
    SELECT board.v1__uncount();
    DELETE FROM board._entry;
$body$;

CREATE OR REPLACE FUNCTION board.v1__index() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET maintenance_work_mem = '128MB' AS $body$
BEGIN
    IF EXISTS (SELECT FROM pg_index i WHERE i.indrelid = 'board._entry'::regclass) THEN
        RETURN;
    END IF;

CREATE UNIQUE INDEX _input_identity ON board._entry (c1) WITH (fillfactor = 70) WHERE keyed;
    CREATE INDEX _entry_order ON board._entry (c2 DESC NULLS FIRST
, c1 ASC NULLS LAST
)
    WITH (fillfactor = 70) WHERE ordered;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__begin_refill() RETURNS boolean
LANGUAGE plpgsql AS $body$
BEGIN
    IF EXISTS (SELECT FROM board._entry) THEN
BEGIN
    PERFORM board.v1__index();
EXCEPTION WHEN program_limit_exceeded THEN
    TRUNCATE board._entry;
    PERFORM board.v1__index();
END;
    END IF;
    IF EXISTS (SELECT FROM board._entry) THEN
        RETURN false;
    END IF;
    PERFORM board.v1__uncount();
    RETURN true;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__end_refill(source_rows bigint) RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
IF (SELECT count(*) FROM board._entry) <> source_rows THEN
    RAISE EXCEPTION 'the side tables do not hold as many rows as the source' USING ERRCODE = 'data_corrupted';
END IF;
    PERFORM board.v1__index();
    PERFORM board.v1__settle();
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__leftmost(child bigint, height integer) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
BEGIN
    FOR level IN 2..least(height, 64) LOOP
        child := (SELECT n.children[1] FROM board._branch n WHERE n.id = child LIMIT 1);
    END LOOP;
    RETURN child;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__following(child bigint, above bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT AS $body$
DECLARE
    here record;
BEGIN
    FOR level IN 2..64 LOOP
        SELECT n.id, n.parent, (SELECT n.children[slot + 1] FROM generate_subscripts(n.children, 1) slot
                                WHERE n.children[slot] = child LIMIT 1) AS sibling
        INTO here FROM (SELECT * FROM board._branch n WHERE n.id = above LIMIT 1) n;
        IF NOT FOUND OR here.sibling IS NOT NULL THEN
            RETURN board.v1__leftmost(here.sibling, level);
        END IF;
        child := here.id;
        above := here.parent;
    END LOOP;
    RETURN NULL;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__audit_nodes(after bigint, OUT last bigint, OUT wrong bigint)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET enable_bitmapscan = off
SET work_mem = '32MB'
SET enable_parallel_append = off
 SET max_parallel_workers_per_gather = 0 AS $body$
#variable_conflict use_column
BEGIN
    WITH page AS MATERIALIZED (
        SELECT b.*, n.slot
        FROM (SELECT n.id, n.slot, sum(cardinality(n.entries)) OVER (ORDER BY n.id) - cardinality(n.entries) AS slots_before
              FROM (SELECT n.* FROM board._node n WHERE n.id >= coalesce(after + 1, '-9223372036854775808')
                    ORDER BY n.id LIMIT 1000) n) n,
             LATERAL (SELECT * FROM board._branch b WHERE b.id = n.id LIMIT 1) b
        WHERE n.slots_before < 2000),
    slot AS MATERIALIZED (
        SELECT n.id AS node, n.height, s AS place, n.children[s] AS child,
               n.entries[s]::numeric - CASE WHEN s > 1 THEN n.entries[s - 1] ELSE 0 END AS entries,
               n.ties[s]::numeric - CASE WHEN s > 1 THEN n.ties[s - 1] ELSE 0 END AS ties,
               CASE WHEN n.height = 1 THEN coalesce(n.children[s + 1], board.v1__following(n.id, n.parent)) END AS following
        FROM page n, generate_series(1, cardinality(n.children)) s),
    wrong AS (
        SELECT n.id FROM page n
        WHERE (n.height > 0 AND cardinality(n.children) BETWEEN 1 AND CASE n.height WHEN 1 THEN 64 ELSE 480 END
               AND array_dims(n.entries) = array_dims(n.children) AND array_dims(n.ties) = array_dims(n.children)
               AND CASE WHEN n.parent IS NULL
                        THEN pgrank.total(n.entries) > 0 AND board.v1__leftmost(n.children[1], n.height) = n.id
                             AND (SELECT b.kind = 0 AND b.head IS NULL FROM board._bucket b WHERE b.id = n.id)
                        ELSE (SELECT p.height - 1 = n.height AND n.slot BETWEEN 1 AND cardinality(p.entries)
                              FROM board._node p WHERE p.id = n.parent LIMIT 1) END
               AND (SELECT count(*) FROM board._node twin WHERE twin.id = n.id) = 1) IS NOT TRUE
        UNION
        SELECT s.node FROM slot s
        WHERE s.height > 1 AND (SELECT (n.slot, pgrank.total(n.entries), pgrank.total(n.ties)) = (s.place, s.entries, s.ties)
                                FROM board._node n WHERE n.id = s.child LIMIT 1) IS NOT TRUE
        UNION
        SELECT s.node FROM slot s
        LEFT JOIN LATERAL (SELECT b.* FROM board._bucket b WHERE b.id = s.child LIMIT 1) cut ON true
        LEFT JOIN LATERAL (SELECT b.* FROM board._bucket b WHERE b.id = s.following LIMIT 1) next ON true
        CROSS JOIN LATERAL (
            SELECT coalesce(sum(e.entries), 0) AS entries, count(*) FILTER (WHERE cut.kind = 0 OR NOT e.tied) AS later_ties
            FROM (SELECT count(*) AS entries, bool_or(((e.c2) = (cut.c2))) AS tied
                  FROM (SELECT * FROM (SELECT * FROM (
SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) <= (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 1
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND ((e.c2) = (cut.c2)) AND (e.c1) >= (cut.c1) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) < (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 2
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 0
) e
                                       LIMIT least(greatest(s.entries, 0), 128) + 1) e LIMIT 128 + 1) e
                  WHERE CASE next.kind WHEN 1 THEN ((e.c2) > (next.c2)) WHEN 2 THEN (CASE WHEN ((e.c2) = (next.c2)) IS NOT TRUE THEN (e.c2) > (next.c2) ELSE (e.c1) < (next.c1) END) ELSE true END
                  GROUP BY e.c2) e) counted
        WHERE s.height = 1 AND (
            cut.slot = s.place AND s.entries = counted.entries AND s.entries <= 128
            AND s.ties = counted.later_ties
                         + (cut.kind = 1 AND EXISTS (SELECT FROM board._entry e WHERE e.ordered AND ((e.c2) = (cut.c2)) OFFSET 0))::integer
            AND (s.following IS NULL OR (true) AND CASE next.kind
                 WHEN 1 THEN next.head IS NULL AND (cut.kind = 0 OR ((cut.c2) > (next.c2)))
                 WHEN 2 THEN next.head = coalesce(cut.head, cut.id) AND ((cut.c2) = (next.c2)) AND (cut.kind = 1 OR cut.kind = 2 AND ((cut.c1) < (next.c1)))
                 END)) IS NOT TRUE)
    SELECT (SELECT max(n.id) FROM page n HAVING EXISTS (SELECT FROM board._node more WHERE more.id > max(n.id))),
           (SELECT count(*) FROM wrong)
    INTO last, wrong;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__audit_totals() RETURNS boolean
LANGUAGE sql STABLE AS $body$
    SELECT coalesce(sum(pgrank.total(n.entries)) FILTER (WHERE n.parent IS NULL), 0) = (SELECT count(*) FROM board._entry e WHERE e.ordered)
       AND coalesce(sum(cardinality(n.entries)) FILTER (WHERE n.height = 1), 0) = (SELECT count(*) FROM board._bucket)
       AND NOT EXISTS (SELECT FROM board._unsettled)
    FROM board._node n
$body$;

CREATE OR REPLACE FUNCTION board._definition() RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $body$SELECT '...'::jsonb$body$;

SELECT pgrank.define_view('board', 'entries', $body$
SELECT e.c1 AS id, e.c2 AS score
FROM board._entry e
WHERE
coalesce(nullif(
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
 AND current_setting('pgrank.link_shapes', true) IS NULL, false),
         (SELECT ARRAY['board']::text)::pgrank.answering[] IS NOT NULL)
 AND EXISTS (SELECT WHERE e.keyed AND e.ordered)
$body$);

SELECT pgrank.define_view('board', 'partitions', $body$
SELECT
       root.entries[cardinality(root.entries)]::bigint AS size
FROM board._bucket b
CROSS JOIN LATERAL (SELECT n.entries FROM board._node n WHERE n.id = b.id
ORDER BY n.generation DESC
 LIMIT 1) root
WHERE
coalesce(nullif(
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
 AND current_setting('pgrank.link_shapes', true) IS NULL, false),
         (SELECT ARRAY['board']::text)::pgrank.answering[] IS NOT NULL)
 AND EXISTS (SELECT WHERE b.kind = 0)
$body$);

SELECT pgrank.define_view('board', 'ranked', $body$
SELECT r.rank, r.dense_rank, r.row_number,
       r.c1 AS id, r.c2 AS score
FROM board._bucket b,
LATERAL (
    SELECT rank() OVER ties, dense_rank() OVER ties, row_number() OVER places, e.*
    FROM (SELECT e.*, (e.c2) AS term1, (e.c1) AS term2
          FROM board._entry e
          WHERE e.ordered AND (true)
          ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST
          LIMIT (SELECT NULL::bigint)) e
    WINDOW ties AS (ORDER BY term1 DESC NULLS FIRST ROWS UNBOUNDED PRECEDING),
           places AS (ORDER BY term1 DESC NULLS FIRST, term2 ASC NULLS LAST ROWS UNBOUNDED PRECEDING)
) r
WHERE
coalesce(nullif(
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
 AND current_setting('pgrank.link_shapes', true) IS NULL, false),
         (SELECT ARRAY['board']::text)::pgrank.answering[] IS NOT NULL)
 AND b.kind = 0
$body$);

CREATE OR REPLACE FUNCTION board.rank_of(id bigint) RETURNS SETOF board.ranked
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 ROWS 1 AS $body$
#variable_conflict use_column
DECLARE
    probe record;
    cut record;
BEGIN
    SELECT e.* INTO probe FROM board._entry e, (SELECT $1 AS c1) k
    WHERE e.keyed AND ((e.c1) = (k.c1)) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
      ;
    IF NOT FOUND THEN
        IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
            RETURN QUERY SELECT * FROM board.v1__retry_rank_of($1);
        END IF;
        RETURN;
    END IF;
SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before
 INTO cut FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind > 0 AND (true) AND (b.c2) >= (probe.c2)
 ORDER BY (b.c2) ASC NULLS LAST, b.kind DESC, (b.c1) DESC NULLS FIRST)
) b;
IF NOT FOUND THEN
    SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before
 INTO STRICT cut FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b;
ELSIF cut.kind = 2 THEN
    IF ((cut.c2) = (probe.c2)) AND ((probe.c1) < (cut.c1)) THEN
        SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before
 INTO STRICT cut FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind = 2 AND ((b.c2) = (probe.c2)) AND (b.c1) <= (probe.c1) ORDER BY (b.c1) DESC NULLS FIRST)
UNION ALL
(SELECT b.* FROM board._bucket b WHERE b.kind = 1 AND ((b.c2) = (probe.c2)))
LIMIT 1
) b;
    END IF;
END IF;
LOOP
    SELECT n.parent, n.slot,
           cut.entries_before + coalesce(n.entries[
cut.slot
 - 1], 0), cut.ties_before + coalesce(n.ties[
cut.slot
 - 1], 0)
    INTO cut.node, cut.slot, cut.entries_before, cut.ties_before
    FROM board._node n WHERE n.id = cut.node
ORDER BY n.generation DESC
;
    EXIT WHEN cut.node IS NULL;
END LOOP;
IF NOT FOUND THEN
    PERFORM pgrank.miss_node();
END IF;
IF
cut.kind = 1 AND NOT ((cut.c2) = (probe.c2)) THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE ((e.c2) > (probe.c2))),
           cut.ties_before + count(DISTINCT ((e.c2))) ,
           cut.entries_before + count(*),
           probe.c1, probe.c2
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) <= (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE ((e.c2) >= (probe.c2))
                         ) e
          ) e
    WHERE (CASE WHEN ((e.c2) = (probe.c2)) IS NOT TRUE THEN (e.c2) >= (probe.c2) ELSE (e.c1) <= (probe.c1) END);
ELSIF
cut.kind = 2 AND NOT ((cut.c2) = (probe.c2)) THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE ((e.c2) > (probe.c2))),
           cut.ties_before + count(DISTINCT ((e.c2))) FILTER (WHERE NOT ((e.c2) = (cut.c2))),
           cut.entries_before + count(*),
           probe.c1, probe.c2
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND ((e.c2) = (cut.c2)) AND (e.c1) >= (cut.c1) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) < (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE ((e.c2) >= (probe.c2))
                         ) e
          ) e
    WHERE (CASE WHEN ((e.c2) = (probe.c2)) IS NOT TRUE THEN (e.c2) >= (probe.c2) ELSE (e.c1) <= (probe.c1) END);
ELSIF
cut.kind = 0  THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE ((e.c2) > (probe.c2))),
           cut.ties_before + count(DISTINCT ((e.c2))) ,
           cut.entries_before + count(*),
           probe.c1, probe.c2
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e WHERE ((e.c2) >= (probe.c2))
                         ) e
          ) e
    WHERE (CASE WHEN ((e.c2) = (probe.c2)) IS NOT TRUE THEN (e.c2) >= (probe.c2) ELSE (e.c1) <= (probe.c1) END);
ELSIF cut.kind = 1 THEN
    RETURN QUERY
    SELECT cut.entries_before + 1, cut.ties_before + 1, cut.entries_before + count(*), probe.c1, probe.c2
    FROM (
        SELECT FROM board._entry e WHERE e.ordered AND ((e.c2) = (probe.c2)) AND (e.c1) <= (probe.c1)
    ) e;
ELSE
    RETURN QUERY
    SELECT board.v1__before(cut.head) + 1, cut.ties_before, cut.entries_before + count(*), probe.c1, probe.c2
    FROM (SELECT * FROM (
              (SELECT e.c1, e.c2 FROM board._entry e
               WHERE e.ordered AND ((e.c2) = (cut.c2)) AND (e.c1) >= (cut.c1) AND ((e.c1) <= (probe.c1))
               ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
          ) e LIMIT 128) e
    WHERE ((e.c1) <= (probe.c1));
END IF;
END
$body$;

CREATE OR REPLACE FUNCTION board.around(id bigint, n bigint) RETURNS SETOF board.ranked
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 ROWS 20 AS $body$
#variable_conflict use_column
DECLARE
    entry board._row := (SELECT r.*::board._row FROM board.v1__rank_of($1) r);
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN QUERY SELECT * FROM board.v1__retry_around($1, n);
        RETURN;
    END IF;
    IF entry.rank IS NOT NULL AND n >= 0 THEN
        n := least(n, pgrank.total(root.entries));
        RETURN QUERY SELECT * FROM board.v1__range(root, entry.row_number - n, entry.row_number + n, NULL, false);
    END IF;
END
$body$;

CREATE OR REPLACE FUNCTION board.percent_rank_of(id bigint) RETURNS float8
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 AS $body$
#variable_conflict use_column
DECLARE
    entry board._row := (SELECT r.*::board._row FROM board.v1__rank_of($1) r);
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN board.v1__retry_percent_rank_of($1);
    END IF;
    RETURN (entry.rank - 1)::float8 / greatest(pgrank.total(root.entries) - 1, 1)::float8;
END
$body$;

CREATE OR REPLACE FUNCTION board.cume_dist_of(id bigint) RETURNS float8
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 AS $body$
#variable_conflict use_column
DECLARE
    entry board._row := (SELECT r.*::board._row FROM board.v1__rank_of($1) r);
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN board.v1__retry_cume_dist_of($1);
    END IF;
    IF entry.rank IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN board.v1__count_through(root, entry.dense_rank, true)::float8 / pgrank.total(root.entries)::float8;
END
$body$;

CREATE OR REPLACE FUNCTION board.size() RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 AS $body$
#variable_conflict use_column
DECLARE
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN board.v1__retry_size();
    END IF;
    RETURN pgrank.total(root.entries);
END
$body$;

CREATE OR REPLACE FUNCTION board.top(n bigint) RETURNS SETOF board.ranked
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 ROWS 20 AS $body$
#variable_conflict use_column
DECLARE
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN QUERY SELECT * FROM board.v1__retry_top(n);
        RETURN;
    END IF;
    RETURN QUERY SELECT * FROM board.v1__range(root, 1, coalesce(n, 0), NULL, false);
END
$body$;

CREATE OR REPLACE FUNCTION board.by_rank(
    first bigint, last bigint, kind text DEFAULT 'row_number', max_rows bigint DEFAULT NULL, reverse boolean DEFAULT false
) RETURNS SETOF board.ranked
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 ROWS 50 AS $body$
#variable_conflict use_column
DECLARE
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN QUERY SELECT * FROM board.v1__retry_by_rank(first, last, kind, max_rows, reverse);
        RETURN;
    END IF;
    kind := lower(btrim(kind));
    IF kind IN ('rank', 'dense_rank') THEN
        first := board.v1__count_through(root, greatest(first, 1) - 1, kind = 'dense_rank') + 1;
        last := CASE WHEN last IS NOT NULL THEN board.v1__count_through(root, last, kind = 'dense_rank') END;
    ELSIF kind IS DISTINCT FROM 'row_number' THEN
        RAISE EXCEPTION 'kind is %, but must be ''row_number'', ''rank'' or ''dense_rank''', quote_nullable(kind)
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
DECLARE
    before record;
    cut board._bucket;
    tie board._bucket;
    entry record;
    rank bigint;
    dense_rank bigint;
    row_number bigint;
BEGIN
    first := greatest(first, 1);
    last := least(last, pgrank.total(root.entries));
    IF first > last OR max_rows <= 0 THEN
        RETURN;
    END IF;
    max_rows := least(max_rows, last - first + 1);
    IF reverse THEN
        RETURN QUERY SELECT * FROM board.v1__range(root, last - max_rows + 1, last, NULL, false) r ORDER BY r.row_number DESC;
        RETURN;
    END IF;
    before := board.v1__seek(root, first, false);
    cut := before.cut;
    tie := cut;
    rank := before.tie_rank;
    dense_rank := before.ties;
    row_number := before.entries;
    IF cut.kind = 1 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) <= (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((entry.c2) = (tie.c2)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c2 := entry.c2;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2)::board._row;
            END IF;
        END LOOP;
    END IF;
    IF cut.kind = 2 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND ((e.c2) = (cut.c2)) AND (e.c1) >= (cut.c1) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) AND (e.c2) < (cut.c2) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((entry.c2) = (tie.c2)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c2 := entry.c2;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2)::board._row;
            END IF;
        END LOOP;
    END IF;
    IF cut.kind = 0 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2 FROM board._entry e WHERE e.ordered AND (true) ORDER BY (e.c2) DESC NULLS FIRST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((entry.c2) = (tie.c2)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c2 := entry.c2;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2)::board._row;
            END IF;
        END LOOP;
    END IF;
END;
END
$body$;

CREATE OR REPLACE FUNCTION board.percentile(fraction float8) RETURNS SETOF board.ranked
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 ROWS 1 AS $body$
#variable_conflict use_column
DECLARE
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN QUERY SELECT * FROM board.v1__retry_percentile(fraction);
        RETURN;
    END IF;
    IF (fraction BETWEEN 0 AND 1) IS NOT TRUE THEN
        RAISE EXCEPTION 'fraction is %, but must be between 0 and 1', coalesce(fraction::text, 'NULL')
            USING ERRCODE = 'invalid_parameter_value',
                  HINT = 'It counts from rank 1, in the index''s order: 0.1 is the last row of the top tenth, and 0.5 the median.';
    END IF;
    RETURN QUERY SELECT * FROM board.v1__range(root, ceil(fraction * pgrank.total(root.entries))::bigint, NULL, 1, false);
END
$body$;

CREATE OR REPLACE FUNCTION board.rank_for(score bigint) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 AS $body$
#variable_conflict use_column
DECLARE
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN board.v1__retry_rank_for($1);
    END IF;
    probe.c2 := $1;
    RETURN 1 + board.v1__count_before(root, probe, probe, 1, false);
END
$body$;

CREATE OR REPLACE FUNCTION board.by_value(
    low bigint, high bigint, max_rows bigint DEFAULT NULL, reverse boolean DEFAULT false
) RETURNS SETOF board.ranked
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 ROWS 50 AS $body$
#variable_conflict use_column
DECLARE
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN QUERY SELECT * FROM board.v1__retry_by_value(low, high, max_rows, reverse);
        RETURN;
    END IF;
    RETURN QUERY
    SELECT r.* FROM board.v1__between(root, probe, low, high) b, board.v1__range(root, b.first, b.last, max_rows, reverse) r;
END
$body$;

CREATE OR REPLACE FUNCTION board.count_between(
    low bigint, high bigint
) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_sort = off
SET jit = off
SET max_parallel_workers_per_gather = 0
 AS $body$
#variable_conflict use_column
DECLARE
    probe board._probe;
    root board._node;
BEGIN
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND (true))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN board.v1__retry_count_between(low, high);
    END IF;
    RETURN (SELECT greatest(b.last - b.first + 1, 0) FROM board.v1__between(root, probe, low, high) b);
END
$body$;

SELECT pgrank.define_view('board', 'by_key', $body$
SELECT r.rank, r.dense_rank, r.row_number, e.c1 AS id, e.c2 AS score
FROM (SELECT e.c1, e.c2 FROM board._entry e WHERE
coalesce(nullif(
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
 AND current_setting('pgrank.link_shapes', true) IS NULL, false),
         (SELECT ARRAY['board']::text)::pgrank.answering[] IS NOT NULL)
 AND EXISTS (SELECT WHERE e.keyed AND e.ordered)) e
LEFT JOIN LATERAL (SELECT min(r.rank) AS rank, min(r.dense_rank) AS dense_rank, min(r.row_number) AS row_number
                   FROM board.rank_of(e.c1) r) r ON true
$body$);
