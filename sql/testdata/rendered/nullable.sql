-- Written by: go test ./sql -update
-- Comments are left out, and so are statements that an earlier shape in shapes_test.go has.

CREATE DOMAIN board._c2 AS text;

CREATE DOMAIN board._c3 AS numeric;

CREATE TABLE board._entry (
    c1 bigint
        NOT NULL
        ,
    c2 text COLLATE pg_catalog."default"
        ,
    c3 numeric
        ,
    c4 integer
        NOT NULL
        ,
    c5 boolean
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
    c1 bigint, c2 text COLLATE pg_catalog."default", c3 numeric, c4 bigint
) WITH (
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);

CREATE UNIQUE INDEX _bucket_first ON board._bucket ((ARRAY[c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, kind) WHERE kind = 0;

CREATE INDEX _bucket_cut ON board._bucket ((ARRAY[c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[c3::board._c3], NULL)) DESC NULLS LAST, (c4) ASC NULLS LAST, kind, (c1) ASC NULLS LAST) WHERE kind > 0;

CREATE TYPE board._probe AS (c1 bigint, c2 text COLLATE pg_catalog."default", c3 numeric, c4 bigint);

CREATE TYPE board._move AS (diff integer, c1 bigint, c2 text COLLATE pg_catalog."default", c3 numeric, c4 bigint);

CREATE TYPE board._sample AS (
    passed bigint, tie_start bigint, nth_tie bigint, c1 bigint, c2 text COLLATE pg_catalog."default", c3 numeric, c4 bigint
);

CREATE TYPE board._change AS (
    retracts boolean,
    adds boolean,
    carried boolean[],
    origin_c1 bigint,
    c1 bigint, c2 text COLLATE pg_catalog."default", c3 numeric, c4 integer, c5 boolean
);
DO $body$
BEGIN
    CREATE TYPE board._row AS (rank bigint, dense_rank bigint, row_number bigint, id bigint, team text, bonus numeric, score integer);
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
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before , NULL::bigint AS size
 INTO STRICT cut FROM board._bucket b WHERE b.id = bucket;
LOOP
    SELECT n.parent, n.slot,
           cut.entries_before + coalesce(n.entries[
cut.slot
 - 1], 0), cut.ties_before + coalesce(n.ties[
cut.slot
 - 1], 0)
           , coalesce(cut.size, n.entries[
cut.slot
] - coalesce(n.entries[
cut.slot
 - 1], 0))
    INTO cut.node, cut.slot, cut.entries_before, cut.ties_before , cut.size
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
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) >= (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((array_remove(ARRAY[entry.c3::board._c3], NULL)) = (array_remove(ARRAY[tie.c3::board._c3], NULL)) AND (entry.c4) = (tie.c4)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c3 := entry.c3; tie.c4 := entry.c4;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2, entry.c3, entry.c4)::board._row;
            END IF;
        END LOOP;
    END IF;
    IF cut.kind = 2 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) AND (e.c1) >= (cut.c1) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) > (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((array_remove(ARRAY[entry.c3::board._c3], NULL)) = (array_remove(ARRAY[tie.c3::board._c3], NULL)) AND (entry.c4) = (tie.c4)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c3 := entry.c3; tie.c4 := entry.c4;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2, entry.c3, entry.c4)::board._row;
            END IF;
        END LOOP;
    END IF;
    IF cut.kind = 0 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((array_remove(ARRAY[entry.c3::board._c3], NULL)) = (array_remove(ARRAY[tie.c3::board._c3], NULL)) AND (entry.c4) = (tie.c4)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c3 := entry.c3; tie.c4 := entry.c4;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2, entry.c3, entry.c4)::board._row;
            END IF;
        END LOOP;
    END IF;
END;
$body$;

CREATE OR REPLACE FUNCTION board.v1__count_before(
    root board._node, home board._probe, probe board._probe, terms integer, inclusive boolean) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    cut board._bucket;
BEGIN
    IF terms >= 2 AND num_nulls(probe.c4) = 1 THEN
        terms := 2 - 1;
        inclusive := NOT false;
    END IF;
    IF root.id IS NULL OR terms = 0 THEN
        RETURN CASE WHEN inclusive THEN pgrank.total(root.entries) ELSE 0 END;
    END IF;
    SELECT * INTO STRICT cut FROM (
        (SELECT b.* FROM board._bucket b
         WHERE terms = 2 AND inclusive AND b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[home.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) = (probe.c4)
         ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
        UNION ALL
        (SELECT b.* FROM board._bucket b
         WHERE terms >= 2 AND b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[home.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) < (probe.c4)
         ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
        UNION ALL
        (SELECT b.* FROM board._bucket b
         WHERE terms = 1 AND inclusive AND b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[home.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL))
         ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
        UNION ALL
        (SELECT b.* FROM board._bucket b
         WHERE terms >= 1 AND b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[home.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) > (array_remove(ARRAY[probe.c3::board._c3], NULL))
         ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
        UNION ALL
        SELECT b.* FROM board._bucket b WHERE b.id = root.id
        LIMIT 1) b;
    RETURN board.v1__before(cut.id) + (
        SELECT count(*) FROM (SELECT * FROM (
SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) >= (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 1
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) AND (e.c1) >= (cut.c1) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) > (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 2
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 0
) e LIMIT 128) e
        WHERE EXISTS (
            SELECT WHERE terms >= 2 AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (e.c4) < (probe.c4) OR terms = 2 AND inclusive AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (e.c4) = (probe.c4)
        UNION ALL
            SELECT WHERE terms >= 1 AND (array_remove(ARRAY[e.c3::board._c3], NULL)) > (array_remove(ARRAY[probe.c3::board._c3], NULL)) OR terms = 1 AND inclusive AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL))
        ));
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__between(
    root board._node, home board._probe, low numeric, high numeric, OUT first bigint, OUT last bigint)
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    probe board._probe;
    unbounded boolean;
BEGIN
    probe.c3 := CASE WHEN true THEN high ELSE low END;
    unbounded := num_nulls(probe.c3) = 1;
    first := 1 + CASE WHEN unbounded AND NOT false THEN 0
                      ELSE board.v1__count_before(root, home, probe, 1, unbounded) END;
    probe.c3 := CASE WHEN true THEN low ELSE high END;
    unbounded := num_nulls(probe.c3) = 1;
    last := CASE WHEN unbounded AND false THEN pgrank.total(root.entries)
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
      AND e.ordered::integer = 1;
    IF NOT FOUND THEN
        RETURN;
    END IF;
SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before , NULL::bigint AS size
 INTO cut FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) <= (probe.c4)
 ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
UNION ALL
(SELECT b.* FROM board._bucket b
 WHERE b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) > (array_remove(ARRAY[probe.c3::board._c3], NULL))
 ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
) b;
IF NOT FOUND THEN
    SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before , NULL::bigint AS size
 INTO STRICT cut FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b;
ELSIF cut.kind = 2 THEN
    IF ((array_remove(ARRAY[cut.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (cut.c4) = (probe.c4)) AND ((probe.c1) < (cut.c1)) THEN
        SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before , NULL::bigint AS size
 INTO STRICT cut FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind = 2 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) = (probe.c4)) AND (b.c1) <= (probe.c1) ORDER BY (b.c1) DESC NULLS FIRST)
UNION ALL
(SELECT b.* FROM board._bucket b WHERE b.kind = 1 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) = (probe.c4)))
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
           , coalesce(cut.size, n.entries[
cut.slot
] - coalesce(n.entries[
cut.slot
 - 1], 0))
    INTO cut.node, cut.slot, cut.entries_before, cut.ties_before , cut.size
    FROM board._node n WHERE n.id = cut.node
ORDER BY n.generation DESC
;
    EXIT WHEN cut.node IS NULL;
END LOOP;
IF NOT FOUND THEN
    PERFORM pgrank.miss_node();
END IF;
IF
cut.kind = 1 AND NOT ((array_remove(ARRAY[cut.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (cut.c4) = (probe.c4)) THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) > (probe.c3), num_nulls(e.c3) < num_nulls(probe.c3)) ELSE (e.c4) < (probe.c4) END)),
           cut.ties_before + count(DISTINCT ((e.c3), (e.c4))) ,
           cut.entries_before + count(*),
           probe.c1, probe.c2, probe.c3, probe.c4
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) >= (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE ((array_remove(ARRAY[e.c3::board._c3], NULL)) >= (array_remove(ARRAY[probe.c3::board._c3], NULL)))
                         LIMIT 128) e
          LIMIT cut.size) e
    WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) >= (probe.c3), num_nulls(e.c3) <= num_nulls(probe.c3)) WHEN ((e.c4) = (probe.c4)) IS NOT TRUE THEN (e.c4) <= (probe.c4) ELSE (e.c1) <= (probe.c1) END);
ELSIF
cut.kind = 2 AND NOT ((array_remove(ARRAY[cut.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (cut.c4) = (probe.c4)) THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) > (probe.c3), num_nulls(e.c3) < num_nulls(probe.c3)) ELSE (e.c4) < (probe.c4) END)),
           cut.ties_before + count(DISTINCT ((e.c3), (e.c4))) FILTER (WHERE NOT ((array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4))),
           cut.entries_before + count(*),
           probe.c1, probe.c2, probe.c3, probe.c4
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) AND (e.c1) >= (cut.c1) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) > (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE ((array_remove(ARRAY[e.c3::board._c3], NULL)) >= (array_remove(ARRAY[probe.c3::board._c3], NULL)))
                         LIMIT 128) e
          LIMIT cut.size) e
    WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) >= (probe.c3), num_nulls(e.c3) <= num_nulls(probe.c3)) WHEN ((e.c4) = (probe.c4)) IS NOT TRUE THEN (e.c4) <= (probe.c4) ELSE (e.c1) <= (probe.c1) END);
ELSIF
cut.kind = 0  THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) > (probe.c3), num_nulls(e.c3) < num_nulls(probe.c3)) ELSE (e.c4) < (probe.c4) END)),
           cut.ties_before + count(DISTINCT ((e.c3), (e.c4))) ,
           cut.entries_before + count(*),
           probe.c1, probe.c2, probe.c3, probe.c4
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE ((array_remove(ARRAY[e.c3::board._c3], NULL)) >= (array_remove(ARRAY[probe.c3::board._c3], NULL)))
                         LIMIT 128) e
          LIMIT cut.size) e
    WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) >= (probe.c3), num_nulls(e.c3) <= num_nulls(probe.c3)) WHEN ((e.c4) = (probe.c4)) IS NOT TRUE THEN (e.c4) <= (probe.c4) ELSE (e.c1) <= (probe.c1) END);
ELSIF cut.kind = 1 THEN
    RETURN QUERY
    SELECT cut.entries_before + 1, cut.ties_before + 1, cut.entries_before + count(*), probe.c1, probe.c2, probe.c3, probe.c4
    FROM (
        SELECT FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (e.c4) = (probe.c4)) AND (e.c1) <= (probe.c1)
    ) e;
ELSE
    RETURN QUERY
    SELECT board.v1__before(cut.head) + 1, cut.ties_before, cut.entries_before + count(*), probe.c1, probe.c2, probe.c3, probe.c4
    FROM (SELECT * FROM (
              (SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e
               WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) AND (e.c1) >= (cut.c1) AND ((e.c1) <= (probe.c1))
               ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
          ) e LIMIT 128) e
    WHERE ((e.c1) <= (probe.c1));
END IF;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__split(
    cut board._bucket, here board._branch, slot integer, samples board._sample[], step bigint) RETURNS void
LANGUAGE plpgsql AS $body$
DECLARE
    entry board._sample := samples[1];
    continues boolean := cut.kind > 0 AND ((array_remove(ARRAY[entry.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (entry.c4) = (cut.c4));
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
            cuts[made] := ROW(head, here.id, NULL, slot + made, 1, entry.c1, entry.c2, entry.c3, entry.c4);
            entries[made] := entries_before + entry.tie_start;
            ties[made] := ties_before + tie - 1;
        END IF;
        IF 2 * (entry.passed - entry.tie_start) >= step THEN
            made := made + 1;
            cuts[made] := ROW(nextval('board._ids'), here.id, head, slot + made, 2, entry.c1, entry.c2, entry.c3, entry.c4);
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
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) >= (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 1
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) AND (e.c1) >= (cut.c1) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) > (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 2
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 0
) e LIMIT size)
                SELECT s.samples FROM (
SELECT e.c2,
       array_agg(ROW(passed, tie_start, nth_tie, e.c1, e.c2, e.c3, e.c4)::board._sample ORDER BY passed)
           FILTER (WHERE passed % step = 0) AS samples,
       count(*) AS size, max(nth_tie) AS ties
FROM (SELECT e.c1, e.c2, e.c3, e.c4,
             row_number() OVER places - 1 AS passed,
             rank() OVER ties - 1 AS tie_start, dense_rank() OVER ties AS nth_tie
      FROM run e
      WINDOW places AS (PARTITION BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ORDER BY (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST ROWS UNBOUNDED PRECEDING),
             ties AS (PARTITION BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ORDER BY (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST ROWS UNBOUNDED PRECEDING)) e
GROUP BY e.c2, ()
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
        INSERT INTO board._bucket (id, node, slot, kind , c2)
        SELECT id, id, 1, 0 , c2
        FROM (SELECT nextval('board._ids') AS id, probe.*
              FROM (SELECT m.c2 FROM unnest(moves) m WHERE m.diff > 0
                    GROUP BY m.c2, () HAVING count(*) > 0) probe
              WHERE (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b) IS NULL) p
        RETURNING id)
    INSERT INTO board._node (id, height, entries, ties) SELECT id, 1, '{0}', '{0}' FROM first;
    WITH placed AS MATERIALIZED (
        SELECT probe.diff, coalesce(inside.node, cut.node) AS node, coalesce(inside.slot, cut.slot) AS slot,
               CASE WHEN inside.id IS NOT NULL THEN cut.head END AS head,
               CASE WHEN probe.gained = 0 THEN 0
                    WHEN EXISTS (SELECT FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (e.c4) = (probe.c4))
                                 OFFSET greatest(probe.gained, 0)) THEN 0
                    ELSE sign(probe.gained)::integer
               END AS ties
        FROM (SELECT m.*, CASE WHEN row_number() OVER tie = 1 THEN sum(m.diff) OVER tie ELSE 0 END AS gained
              FROM unnest(moves) m WINDOW tie AS (PARTITION BY (ARRAY[m.c2::board._c2] COLLATE pg_catalog."default"), (array_remove(ARRAY[m.c3::board._c3], NULL)), (m.c4))) probe
        CROSS JOIN LATERAL (
(SELECT b.* FROM board._bucket b
 WHERE b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) <= (probe.c4)
 ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
UNION ALL
(SELECT b.* FROM board._bucket b
 WHERE b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) > (array_remove(ARRAY[probe.c3::board._c3], NULL))
 ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
 UNION ALL
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
 LIMIT 1) cut
        LEFT JOIN LATERAL (
            SELECT * FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind = 2 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) = (probe.c4)) AND (b.c1) <= (probe.c1) ORDER BY (b.c1) DESC NULLS FIRST)
UNION ALL
(SELECT b.* FROM board._bucket b WHERE b.kind = 1 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) = (probe.c4)))
LIMIT 1
) b WHERE cut.kind = 2 AND ((array_remove(ARRAY[cut.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (cut.c4) = (probe.c4)) OFFSET 0) inside ON true)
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

CREATE OR REPLACE FUNCTION board.v1__survey(step bigint)
RETURNS TABLE (c2 text, samples board._sample[], size bigint, ties bigint)
LANGUAGE sql STABLE SET enable_seqscan = on SET enable_sort = on SET enable_indexscan = off SET parallel_tuple_cost = 0 AS $body$
    WITH run AS (SELECT * FROM board._entry e WHERE e.ordered)
SELECT e.c2,
       array_agg(ROW(passed, tie_start, nth_tie, e.c1, e.c2, e.c3, e.c4)::board._sample ORDER BY passed)
           FILTER (WHERE passed % step = 0) AS samples,
       count(*) AS size, max(nth_tie) AS ties
FROM (SELECT e.c1, e.c2, e.c3, e.c4,
             row_number() OVER places - 1 AS passed,
             rank() OVER ties - 1 AS tie_start, dense_rank() OVER ties AS nth_tie
      FROM run e
      WINDOW places AS (PARTITION BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ORDER BY (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST ROWS UNBOUNDED PRECEDING),
             ties AS (PARTITION BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ORDER BY (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST ROWS UNBOUNDED PRECEDING)) e
GROUP BY e.c2, ()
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
            INSERT INTO board._bucket AS b (id, node, slot, kind , c2)
            SELECT id, id, 1, 0 , c2 FROM part),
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
INSERT INTO board._entry (c1, c2, c3, c4, c5, ordered)
SELECT v.c1, v.c2, v.c3, v.c4, v.c5, d.ordered
FROM new_rows v , LATERAL (
SELECT f.ordered
FROM (SELECT v.c1, v.c2, v.c3, v.c4, v.c5
      OFFSET 0) r,
LATERAL (SELECT (active) IS TRUE AS ordered FROM
(SELECT r.c1 AS id, r.c2 AS team, r.c3 AS bonus, r.c4 AS score, r.c5 AS active) source
 OFFSET 0) f
) d
;
$body$;

CREATE OR REPLACE FUNCTION board.v1__copy_statement() RETURNS text
LANGUAGE sql AS $body$
    SELECT CASE WHEN NOT (true OR false) THEN 'COPY ' || 'board._entry' || ' (c1, c2, c3, c4, c5) FROM STDIN' END;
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
    SELECT held.ctid AS tid, c.adds, held.ordered AS was_ordered, v.*, d.*,
           held.c1 AS held_c1, held.c2 AS held_c2, held.c3 AS held_c3, held.c4 AS held_c4,
           NOT (c.retracts AND c.adds) OR record_image_ne(
               ROW(held.c1::bigint, held.c2::text, held.c3::numeric, held.c4::integer, held.c5::boolean, held.ordered),
               ROW(v.c1::bigint, v.c2::text, v.c3::numeric, v.c4::integer, v.c5::boolean,
                   d.ordered)) AS differs,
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
        SELECT CASE WHEN c.carried[1] THEN origin.c1 ELSE c.c1 END AS c1, CASE WHEN c.carried[2] THEN origin.c2 ELSE c.c2 END AS c2, CASE WHEN c.carried[3] THEN origin.c3 ELSE c.c3 END AS c3, CASE WHEN c.carried[4] THEN origin.c4 ELSE c.c4 END AS c4, CASE WHEN c.carried[5] THEN origin.c5 ELSE c.c5 END AS c5) v
    LEFT JOIN LATERAL (SELECT * FROM (
SELECT f.ordered
FROM (SELECT v.c1, v.c2, v.c3, v.c4, v.c5
      OFFSET 0) r,
LATERAL (SELECT (active) IS TRUE AS ordered FROM
(SELECT r.c1 AS id, r.c2 AS team, r.c3 AS bonus, r.c4 AS score, r.c5 AS active) source
 OFFSET 0) f
) d WHERE c.adds OFFSET 0) d ON true
    ),
deleted AS (
    DELETE FROM board._entry e
    WHERE e.ctid = ANY (ARRAY(SELECT c.tid FROM change c WHERE NOT c.adds))
    RETURNING 1),
updated AS (
    UPDATE board._entry e SET c1 = c.c1, c2 = c.c2, c3 = c.c3, c4 = c.c4, c5 = c.c5, ordered = c.ordered
    FROM change c
    WHERE c.adds AND c.differs AND e.ctid = c.tid),
inserted AS (
    INSERT INTO board._entry (c1, c2, c3, c4, c5, ordered)
    SELECT c.c1, c.c2, c.c3, c.c4, c.c5, c.ordered FROM change c
    WHERE c.adds AND c.tid IS NULL AND (SELECT count(*) FROM deleted) >= 0)
SELECT ARRAY(
    SELECT ROW(m.diff, m.c1, m.c2, m.c3, m.c4)::board._move
    FROM change c,
         LATERAL (SELECT c.held_c1 AS c1, c.held_c2 AS c2, c.held_c3 AS c3, c.held_c4 AS c4) held,
         LATERAL (SELECT -1 AS diff, held.c1::bigint, held.c2::text, held.c3::numeric, held.c4::integer WHERE c.was_ordered
                  UNION ALL
                  SELECT 1, c.c1::bigint, c.c2::text, c.c3::numeric, c.c4::integer WHERE c.ordered) m
    WHERE counted AND c.differs AND (c.was_ordered AND c.ordered AND ((ARRAY[held.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[c.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[held.c3::board._c3], NULL)) = (array_remove(ARRAY[c.c3::board._c3], NULL)) AND (held.c4) = (c.c4) AND (held.c1) = (c.c1))) IS NOT TRUE)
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

CREATE UNIQUE INDEX _input_identity ON board._entry (c1) WITH (fillfactor = 70) WHERE keyed;
    CREATE INDEX _entry_order ON board._entry ((ARRAY[c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST
, (array_remove(ARRAY[c3::board._c3], NULL)) DESC NULLS LAST
, c4 ASC NULLS LAST
, c1 ASC NULLS LAST
) INCLUDE (c3)
    WITH (fillfactor = 70) WHERE ordered;
    CREATE INDEX _entry_plain_order ON board._entry (c2 COLLATE pg_catalog."default" ASC NULLS LAST, c3 DESC NULLS LAST, c4 ASC NULLS LAST, c1 ASC NULLS LAST)
    WHERE keyed AND ordered;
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
            FROM (SELECT count(*) AS entries, bool_or(((array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4))) AS tied
                  FROM (SELECT * FROM (SELECT * FROM (
SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) >= (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 1
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) AND (e.c1) >= (cut.c1) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) > (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 2
UNION ALL
SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE cut.kind = 0
) e
                                       LIMIT least(greatest(s.entries, 0), 128) + 1) e LIMIT 128 + 1) e
                  WHERE CASE next.kind WHEN 1 THEN (CASE WHEN (coalesce((e.c3) = (next.c3), num_nulls(e.c3) = num_nulls(next.c3))) IS NOT TRUE THEN coalesce((e.c3) > (next.c3), num_nulls(e.c3) < num_nulls(next.c3)) ELSE (e.c4) < (next.c4) END) WHEN 2 THEN (CASE WHEN (coalesce((e.c3) = (next.c3), num_nulls(e.c3) = num_nulls(next.c3))) IS NOT TRUE THEN coalesce((e.c3) > (next.c3), num_nulls(e.c3) < num_nulls(next.c3)) WHEN ((e.c4) = (next.c4)) IS NOT TRUE THEN (e.c4) < (next.c4) ELSE (e.c1) < (next.c1) END) ELSE true END
                  GROUP BY e.c3, e.c4) e) counted
        WHERE s.height = 1 AND (
            cut.slot = s.place AND s.entries = counted.entries AND s.entries <= 128
            AND s.ties = counted.later_ties
                         + (cut.kind = 1 AND EXISTS (SELECT FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) OFFSET 0))::integer
            AND (s.following IS NULL OR ((ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[next.c2::board._c2] COLLATE pg_catalog."default")) AND CASE next.kind
                 WHEN 1 THEN next.head IS NULL AND (cut.kind = 0 OR (CASE WHEN (coalesce((cut.c3) = (next.c3), num_nulls(cut.c3) = num_nulls(next.c3))) IS NOT TRUE THEN coalesce((cut.c3) > (next.c3), num_nulls(cut.c3) < num_nulls(next.c3)) ELSE (cut.c4) < (next.c4) END))
                 WHEN 2 THEN next.head = coalesce(cut.head, cut.id) AND ((array_remove(ARRAY[cut.c3::board._c3], NULL)) = (array_remove(ARRAY[next.c3::board._c3], NULL)) AND (cut.c4) = (next.c4)) AND (cut.kind = 1 OR cut.kind = 2 AND ((cut.c1) < (next.c1)))
                 END)) IS NOT TRUE)
    SELECT (SELECT max(n.id) FROM page n HAVING EXISTS (SELECT FROM board._node more WHERE more.id > max(n.id))),
           (SELECT count(*) FROM wrong)
    INTO last, wrong;
END
$body$;

SELECT pgrank.define_view('board', 'entries', $body$
SELECT e.c1 AS id, e.c2 AS team, e.c3 AS bonus, e.c4 AS score
FROM board._entry e
WHERE
coalesce(nullif(
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
 AND current_setting('pgrank.link_shapes', true) IS NULL, false),
         (SELECT ARRAY['board']::text)::pgrank.answering[] IS NOT NULL)
 AND EXISTS (SELECT WHERE e.keyed AND e.ordered)
$body$);

SELECT pgrank.define_view('board', 'partitions', $body$
SELECT b.c2::text COLLATE pg_catalog."default" AS team,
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
       r.c1 AS id, b.c2::text COLLATE pg_catalog."default" AS team, r.c3 AS bonus, r.c4 AS score
FROM board._bucket b,
LATERAL (
    SELECT rank() OVER ties, dense_rank() OVER ties, row_number() OVER places, e.*
    FROM (SELECT e.*, (array_remove(ARRAY[e.c3::board._c3], NULL)) AS term1, (e.c4) AS term2, (e.c1) AS term3
          FROM board._entry e
          WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default"))
          ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST
          LIMIT (SELECT NULL::bigint)) e
    WINDOW ties AS (ORDER BY term1 DESC NULLS LAST, term2 ASC NULLS LAST ROWS UNBOUNDED PRECEDING),
           places AS (ORDER BY term1 DESC NULLS LAST, term2 ASC NULLS LAST, term3 ASC NULLS LAST ROWS UNBOUNDED PRECEDING)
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
      AND e.ordered::integer = 1;
    IF NOT FOUND THEN
        IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
            RETURN QUERY SELECT * FROM board.v1__retry_rank_of($1);
        END IF;
        RETURN;
    END IF;
SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before , NULL::bigint AS size
 INTO cut FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) <= (probe.c4)
 ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
UNION ALL
(SELECT b.* FROM board._bucket b
 WHERE b.kind > 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[b.c3::board._c3], NULL)) > (array_remove(ARRAY[probe.c3::board._c3], NULL))
 ORDER BY (ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") DESC NULLS FIRST, (array_remove(ARRAY[b.c3::board._c3], NULL)) ASC NULLS FIRST, (b.c4) DESC NULLS FIRST, b.kind DESC, (b.c1) DESC NULLS FIRST)
) b;
IF NOT FOUND THEN
    SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before , NULL::bigint AS size
 INTO STRICT cut FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b;
ELSIF cut.kind = 2 THEN
    IF ((array_remove(ARRAY[cut.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (cut.c4) = (probe.c4)) AND ((probe.c1) < (cut.c1)) THEN
        SELECT
b.*, 0::bigint AS entries_before, 0::bigint AS ties_before , NULL::bigint AS size
 INTO STRICT cut FROM (
(SELECT b.* FROM board._bucket b
 WHERE b.kind = 2 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) = (probe.c4)) AND (b.c1) <= (probe.c1) ORDER BY (b.c1) DESC NULLS FIRST)
UNION ALL
(SELECT b.* FROM board._bucket b WHERE b.kind = 1 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[b.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (b.c4) = (probe.c4)))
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
           , coalesce(cut.size, n.entries[
cut.slot
] - coalesce(n.entries[
cut.slot
 - 1], 0))
    INTO cut.node, cut.slot, cut.entries_before, cut.ties_before , cut.size
    FROM board._node n WHERE n.id = cut.node
ORDER BY n.generation DESC
;
    EXIT WHEN cut.node IS NULL;
END LOOP;
IF NOT FOUND THEN
    PERFORM pgrank.miss_node();
END IF;
IF
cut.kind = 1 AND NOT ((array_remove(ARRAY[cut.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (cut.c4) = (probe.c4)) THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) > (probe.c3), num_nulls(e.c3) < num_nulls(probe.c3)) ELSE (e.c4) < (probe.c4) END)),
           cut.ties_before + count(DISTINCT ((e.c3), (e.c4))) ,
           cut.entries_before + count(*),
           probe.c1, probe.c2, probe.c3, probe.c4
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) >= (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE ((array_remove(ARRAY[e.c3::board._c3], NULL)) >= (array_remove(ARRAY[probe.c3::board._c3], NULL)))
                         LIMIT 128) e
          LIMIT cut.size) e
    WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) >= (probe.c3), num_nulls(e.c3) <= num_nulls(probe.c3)) WHEN ((e.c4) = (probe.c4)) IS NOT TRUE THEN (e.c4) <= (probe.c4) ELSE (e.c1) <= (probe.c1) END);
ELSIF
cut.kind = 2 AND NOT ((array_remove(ARRAY[cut.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (cut.c4) = (probe.c4)) THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) > (probe.c3), num_nulls(e.c3) < num_nulls(probe.c3)) ELSE (e.c4) < (probe.c4) END)),
           cut.ties_before + count(DISTINCT ((e.c3), (e.c4))) FILTER (WHERE NOT ((array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4))),
           cut.entries_before + count(*),
           probe.c1, probe.c2, probe.c3, probe.c4
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) AND (e.c1) >= (cut.c1) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) > (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE ((array_remove(ARRAY[e.c3::board._c3], NULL)) >= (array_remove(ARRAY[probe.c3::board._c3], NULL)))
                         LIMIT 128) e
          LIMIT cut.size) e
    WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) >= (probe.c3), num_nulls(e.c3) <= num_nulls(probe.c3)) WHEN ((e.c4) = (probe.c4)) IS NOT TRUE THEN (e.c4) <= (probe.c4) ELSE (e.c1) <= (probe.c1) END);
ELSIF
cut.kind = 0  THEN
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) > (probe.c3), num_nulls(e.c3) < num_nulls(probe.c3)) ELSE (e.c4) < (probe.c4) END)),
           cut.ties_before + count(DISTINCT ((e.c3), (e.c4))) ,
           cut.entries_before + count(*),
           probe.c1, probe.c2, probe.c3, probe.c4
    FROM (SELECT * FROM (SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e WHERE ((array_remove(ARRAY[e.c3::board._c3], NULL)) >= (array_remove(ARRAY[probe.c3::board._c3], NULL)))
                         LIMIT 128) e
          LIMIT cut.size) e
    WHERE (CASE WHEN (coalesce((e.c3) = (probe.c3), num_nulls(e.c3) = num_nulls(probe.c3))) IS NOT TRUE THEN coalesce((e.c3) >= (probe.c3), num_nulls(e.c3) <= num_nulls(probe.c3)) WHEN ((e.c4) = (probe.c4)) IS NOT TRUE THEN (e.c4) <= (probe.c4) ELSE (e.c1) <= (probe.c1) END);
ELSIF cut.kind = 1 THEN
    RETURN QUERY
    SELECT cut.entries_before + 1, cut.ties_before + 1, cut.entries_before + count(*), probe.c1, probe.c2, probe.c3, probe.c4
    FROM (
        SELECT FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[probe.c3::board._c3], NULL)) AND (e.c4) = (probe.c4)) AND (e.c1) <= (probe.c1)
    ) e;
ELSE
    RETURN QUERY
    SELECT board.v1__before(cut.head) + 1, cut.ties_before, cut.entries_before + count(*), probe.c1, probe.c2, probe.c3, probe.c4
    FROM (SELECT * FROM (
              (SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e
               WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) AND (e.c1) >= (cut.c1) AND ((e.c1) <= (probe.c1))
               ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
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
    probe.c2 := entry.team;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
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
    probe.c2 := entry.team;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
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
    probe.c2 := entry.team;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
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

CREATE OR REPLACE FUNCTION board.size(team text) RETURNS bigint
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
    probe.c2 := $1;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN board.v1__retry_size($1);
    END IF;
    RETURN pgrank.total(root.entries);
END
$body$;

CREATE OR REPLACE FUNCTION board.top(team text, n bigint) RETURNS SETOF board.ranked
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
    probe.c2 := $1;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN QUERY SELECT * FROM board.v1__retry_top($1, n);
        RETURN;
    END IF;
    RETURN QUERY SELECT * FROM board.v1__range(root, 1, coalesce(n, 0), NULL, false);
END
$body$;

CREATE OR REPLACE FUNCTION board.by_rank(team text,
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
    probe.c2 := $1;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN QUERY SELECT * FROM board.v1__retry_by_rank($1, first, last, kind, max_rows, reverse);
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
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) >= (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((array_remove(ARRAY[entry.c3::board._c3], NULL)) = (array_remove(ARRAY[tie.c3::board._c3], NULL)) AND (entry.c4) = (tie.c4)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c3 := entry.c3; tie.c4 := entry.c4;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2, entry.c3, entry.c4)::board._row;
            END IF;
        END LOOP;
    END IF;
    IF cut.kind = 2 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default") AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) = (cut.c4)) AND (e.c1) >= (cut.c1) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
 UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) = (array_remove(ARRAY[cut.c3::board._c3], NULL)) AND (e.c4) > (cut.c4) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
UNION ALL
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) AND (array_remove(ARRAY[e.c3::board._c3], NULL)) < (array_remove(ARRAY[cut.c3::board._c3], NULL)) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((array_remove(ARRAY[entry.c3::board._c3], NULL)) = (array_remove(ARRAY[tie.c3::board._c3], NULL)) AND (entry.c4) = (tie.c4)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c3 := entry.c3; tie.c4 := entry.c4;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2, entry.c3, entry.c4)::board._row;
            END IF;
        END LOOP;
    END IF;
    IF cut.kind = 0 THEN
        FOR entry IN SELECT * FROM (
(SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE e.ordered AND ((ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[cut.c2::board._c2] COLLATE pg_catalog."default")) ORDER BY (ARRAY[e.c2::board._c2] COLLATE pg_catalog."default") ASC NULLS LAST, (array_remove(ARRAY[e.c3::board._c3], NULL)) DESC NULLS LAST, (e.c4) ASC NULLS LAST, (e.c1) ASC NULLS LAST)
) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT ((array_remove(ARRAY[entry.c3::board._c3], NULL)) = (array_remove(ARRAY[tie.c3::board._c3], NULL)) AND (entry.c4) = (tie.c4)) THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                tie.c3 := entry.c3; tie.c4 := entry.c4;
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, entry.c1, entry.c2, entry.c3, entry.c4)::board._row;
            END IF;
        END LOOP;
    END IF;
END;
END
$body$;

CREATE OR REPLACE FUNCTION board.percentile(team text, fraction float8) RETURNS SETOF board.ranked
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
    probe.c2 := $1;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN QUERY SELECT * FROM board.v1__retry_percentile($1, fraction);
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

CREATE OR REPLACE FUNCTION board.rank_for(team text, bonus numeric, score bigint) RETURNS bigint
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
    probe.c2 := $1;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN board.v1__retry_rank_for($1, $2, $3);
    END IF;
    probe.c2 := $1; probe.c3 := $2; probe.c4 := $3;
    RETURN 1 + board.v1__count_before(root, probe, probe, 2, false);
END
$body$;

CREATE OR REPLACE FUNCTION board.by_value(team text,
    low numeric, high numeric, max_rows bigint DEFAULT NULL, reverse boolean DEFAULT false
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
    probe.c2 := $1;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN QUERY SELECT * FROM board.v1__retry_by_value($1, low, high, max_rows, reverse);
        RETURN;
    END IF;
    RETURN QUERY
    SELECT r.* FROM board.v1__between(root, probe, low, high) b, board.v1__range(root, b.first, b.last, max_rows, reverse) r;
END
$body$;

CREATE OR REPLACE FUNCTION board.count_between(team text,
    low numeric, high numeric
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
    probe.c2 := $1;
SELECT n.* INTO root FROM board._node n WHERE n.id = (SELECT b.id FROM (
(SELECT b.* FROM board._bucket b WHERE b.kind = 0 AND ((ARRAY[b.c2::board._c2] COLLATE pg_catalog."default") = (ARRAY[probe.c2::board._c2] COLLATE pg_catalog."default")))
) b) AND
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
ORDER BY n.generation DESC
;
    IF
NOT FOUND AND pgrank.is_superseded('board')
 THEN
        RETURN board.v1__retry_count_between($1, low, high);
    END IF;
    RETURN (SELECT greatest(b.last - b.first + 1, 0) FROM board.v1__between(root, probe, low, high) b);
END
$body$;

SELECT pgrank.define_view('board', 'by_key', $body$
SELECT r.rank, r.dense_rank, r.row_number, e.c1 AS id, e.c2 AS team, e.c3 AS bonus, e.c4 AS score
FROM (SELECT e.c1, e.c2, e.c3, e.c4 FROM board._entry e WHERE
coalesce(nullif(
(SELECT i.state FROM pgrank.consumers i WHERE i.name = 'board') IN ('ready', 'stale')
 AND current_setting('pgrank.link_shapes', true) IS NULL, false),
         (SELECT ARRAY['board']::text)::pgrank.answering[] IS NOT NULL)
 AND EXISTS (SELECT WHERE e.keyed AND e.ordered)) e
LEFT JOIN LATERAL (SELECT min(r.rank) AS rank, min(r.dense_rank) AS dense_rank, min(r.row_number) AS row_number
                   FROM board.rank_of(e.c1) r) r ON true
$body$);
