-- Written by: go test ./sql -update
-- Comments are left out, and so are statements that an earlier shape in shapes_test.go has.

CREATE DOMAIN board._c1 AS text;

CREATE DOMAIN board._c2 AS numeric;

CREATE TABLE board._input (
    c1 text COLLATE pg_catalog."default"
        ,
    c4 bigint
        NOT NULL
        ,
    c5 integer
        ,
    c7 numeric
        ,
    c6 integer
        ,
    keyed boolean NOT NULL DEFAULT true,
    ordered boolean NOT NULL DEFAULT true
) WITH (fillfactor = 70,
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);
ALTER TABLE board._input REPLICA IDENTITY FULL;

CREATE TABLE board._entry (
    c1 text COLLATE pg_catalog."default"
        ,
    c2 numeric
        ,
    c3 integer
        ,
    count2 bigint
        NOT NULL
        DEFAULT '0',
    highs2 bigint
        NOT NULL
        DEFAULT '0',
    lows2 bigint
        NOT NULL
        DEFAULT '0',
    sum2 numeric
        NOT NULL
        DEFAULT '0',
    keyed boolean NOT NULL DEFAULT true,
    ordered boolean NOT NULL DEFAULT true
) WITH (fillfactor = 70,
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);
ALTER TABLE board._entry REPLICA IDENTITY FULL;

CREATE TYPE board._shift AS (diff integer, c1 text COLLATE pg_catalog."default", c7 numeric);

CREATE TABLE board._bucket (
    id bigint PRIMARY KEY,
    node bigint NOT NULL,
    head bigint,
    slot integer NOT NULL,
    kind smallint NOT NULL,
    c1 text COLLATE pg_catalog."default", c2 numeric
) WITH (
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);

CREATE INDEX _bucket_cut ON board._bucket ((array_remove(ARRAY[c2::board._c2], NULL)) DESC NULLS LAST, kind, (ARRAY[c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST) WHERE kind > 0;

CREATE TYPE board._probe AS (c1 text COLLATE pg_catalog."default", c2 numeric);

CREATE TYPE board._move AS (diff integer, c1 text COLLATE pg_catalog."default", c2 numeric);

CREATE TABLE board._unsettled (moves board._shift[]) WITH (
autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);
ALTER TABLE board._unsettled ALTER moves SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;

CREATE TYPE board._sample AS (
    passed bigint, tie_start bigint, nth_tie bigint, c1 text COLLATE pg_catalog."default", c2 numeric
);

CREATE TYPE board._change AS (
    retracts boolean,
    adds boolean,
    carried boolean[],
    origin_c4 bigint,
    c1 text COLLATE pg_catalog."default", c4 bigint, c5 integer, c7 numeric
);

CREATE OR REPLACE FUNCTION board.v1__regroup(shifts board._shift[], counted boolean) RETURNS void
LANGUAGE plpgsql AS $body$
#variable_conflict use_column
DECLARE
    moves board._move[];
BEGIN
    IF counted THEN
WITH shift AS (SELECT * FROM unnest(shifts)), change AS MATERIALIZED (
SELECT held.ctid AS tid, v.ordered IS NOT NULL AS adds, held.ordered AS was_ordered, v.*,
       held.c1 AS held_c1, held.c2 AS held_c2,
       held.ctid IS NULL OR v.ordered IS NULL OR record_image_ne(
           ROW(held.c1::text, held.c2::numeric, held.c3::integer, held.count2::bigint, held.highs2::bigint, held.lows2::bigint, held.sum2::numeric, held.ordered),
           ROW(v.c1::text, v.c2::numeric, v.c3::integer, v.count2::bigint, v.highs2::bigint, v.lows2::bigint, v.sum2::numeric, v.ordered)) AS differs
FROM (SELECT r.c1
             , coalesce(count(r.c7) FILTER (WHERE r.diff > 0 AND true), '0')
                          - coalesce(count(r.c7) FILTER (WHERE r.diff < 0 AND true), '0') AS count2, coalesce(count(*) FILTER (WHERE r.diff > 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7 > '0'), '0')
                          - coalesce(count(*) FILTER (WHERE r.diff < 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7 > '0'), '0') AS highs2, coalesce(count(*) FILTER (WHERE r.diff > 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7::text IN ('NaN', '-Infinity', '-infinity')), '0')
                          - coalesce(count(*) FILTER (WHERE r.diff < 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7::text IN ('NaN', '-Infinity', '-infinity')), '0') AS lows2, coalesce(sum(r.c7) FILTER (WHERE r.diff > 0 AND scale(r.c7) IS NOT NULL), '0')
                          - coalesce(sum(r.c7) FILTER (WHERE r.diff < 0 AND scale(r.c7) IS NOT NULL), '0') AS sum2
      FROM shift r GROUP BY r.c1) touched
LEFT JOIN LATERAL (SELECT e.ctid, e.* FROM board._entry e WHERE e.keyed AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[touched.c1::board._c1] COLLATE pg_catalog."default")) LIMIT 1) held ON true
LEFT JOIN LATERAL (
    SELECT r.ordered, r.c1, s.*, results.*
    FROM (SELECT e.* FROM board._input e WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[touched.c1::board._c1] COLLATE pg_catalog."default"))
          ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST, (e.c4) ASC NULLS LAST LIMIT 1) r,
    LATERAL (SELECT (
                        (touched.count2 + coalesce(CASE WHEN counted THEN held.count2 END, '0'))::bigint) AS count2, (
                        (touched.highs2 + coalesce(CASE WHEN counted THEN held.highs2 END, '0'))::bigint) AS highs2, (
                        (touched.lows2 + coalesce(CASE WHEN counted THEN held.lows2 END, '0'))::bigint) AS lows2, trim_scale(
                        (touched.sum2 + coalesce(CASE WHEN counted THEN held.sum2 END, '0'))::numeric) AS sum2) s,
    LATERAL (
SELECT (
(SELECT e.c5 FROM board._input e
 WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[r.c1::board._c1] COLLATE pg_catalog."default")) AND e.c5 IS NOT NULL
 ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") DESC NULLS FIRST, e.c5 DESC, (e.c4) DESC NULLS FIRST
 LIMIT 1)
)::integer AS aggregate_e391aca099e8c712783e1447ebdc6a77, (
    CASE WHEN s.count2 > 0 THEN (
        s.sum2
        + ('0e-' || coalesce(
(SELECT e.c6 FROM board._input e
 WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[r.c1::board._c1] COLLATE pg_catalog."default")) AND e.c6 IS NOT NULL
 ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") DESC NULLS FIRST, e.c6 DESC, (e.c4) DESC NULLS FIRST
 LIMIT 1)
, 0))::numeric
        + (CASE WHEN s.highs2 > 0 THEN 'infinity' ELSE '0' END)::numeric
        + (CASE WHEN s.lows2 > 0 THEN '-infinity' ELSE '0' END)::numeric
    )::numeric  END
)::numeric AS aggregate_11c8bd65aa6aca398ba413de528cfb5a
 OFFSET 0) aggregates,
    LATERAL (SELECT aggregate_11c8bd65aa6aca398ba413de528cfb5a AS c2, aggregate_e391aca099e8c712783e1447ebdc6a77 AS c3 FROM
(SELECT r.c1 AS team, r.c4 AS id, r.c5 AS score, r.c7 AS bonus) source
) results
    OFFSET 0) v ON true
WHERE held.ctid IS NOT NULL OR v.ordered
),
deleted AS (
    DELETE FROM board._entry e
    WHERE e.ctid = ANY (ARRAY(SELECT c.tid FROM change c WHERE NOT c.adds))
    RETURNING 1),
updated AS (
    UPDATE board._entry e SET c1 = c.c1, c2 = c.c2, c3 = c.c3, count2 = c.count2, highs2 = c.highs2, lows2 = c.lows2, sum2 = c.sum2, ordered = c.ordered
    FROM change c
    WHERE c.adds AND c.differs AND e.ctid = c.tid),
inserted AS (
    INSERT INTO board._entry (c1, c2, c3, count2, highs2, lows2, sum2, ordered)
    SELECT c.c1, c.c2, c.c3, c.count2, c.highs2, c.lows2, c.sum2, c.ordered FROM change c
    WHERE c.adds AND c.tid IS NULL AND (SELECT count(*) FROM deleted) >= 0)
SELECT ARRAY(
    SELECT ROW(m.diff, m.c1, m.c2)::board._move
    FROM change c,
         LATERAL (SELECT c.held_c1 AS c1, c.held_c2 AS c2) held,
         LATERAL (SELECT -1 AS diff, held.c1::text, held.c2::numeric WHERE c.was_ordered
                  UNION ALL
                  SELECT 1, c.c1::text, c.c2::numeric WHERE c.ordered) m
    WHERE counted AND c.differs AND (c.was_ordered AND c.ordered AND ((array_remove(ARRAY[held.c2::board._c2], NULL)) = (array_remove(ARRAY[c.c2::board._c2], NULL)) AND (ARRAY[held.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[c.c1::board._c1] COLLATE pg_catalog."default"))) IS NOT TRUE)
        INTO moves;
    ELSE
WITH shift AS (
SELECT 1 AS diff, e.c1, e.c7 FROM board._input e WHERE e.ordered
UNION ALL
SELECT 0, e.c1, NULL FROM board._entry e
), change AS MATERIALIZED (
SELECT held.ctid AS tid, v.ordered IS NOT NULL AS adds, held.ordered AS was_ordered, v.*,
       held.c1 AS held_c1, held.c2 AS held_c2,
       held.ctid IS NULL OR v.ordered IS NULL OR record_image_ne(
           ROW(held.c1::text, held.c2::numeric, held.c3::integer, held.count2::bigint, held.highs2::bigint, held.lows2::bigint, held.sum2::numeric, held.ordered),
           ROW(v.c1::text, v.c2::numeric, v.c3::integer, v.count2::bigint, v.highs2::bigint, v.lows2::bigint, v.sum2::numeric, v.ordered)) AS differs
FROM (SELECT r.c1
             , coalesce(count(r.c7) FILTER (WHERE r.diff > 0 AND true), '0')
                          - coalesce(count(r.c7) FILTER (WHERE r.diff < 0 AND true), '0') AS count2, coalesce(count(*) FILTER (WHERE r.diff > 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7 > '0'), '0')
                          - coalesce(count(*) FILTER (WHERE r.diff < 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7 > '0'), '0') AS highs2, coalesce(count(*) FILTER (WHERE r.diff > 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7::text IN ('NaN', '-Infinity', '-infinity')), '0')
                          - coalesce(count(*) FILTER (WHERE r.diff < 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7::text IN ('NaN', '-Infinity', '-infinity')), '0') AS lows2, coalesce(sum(r.c7) FILTER (WHERE r.diff > 0 AND scale(r.c7) IS NOT NULL), '0')
                          - coalesce(sum(r.c7) FILTER (WHERE r.diff < 0 AND scale(r.c7) IS NOT NULL), '0') AS sum2
      FROM shift r GROUP BY r.c1) touched
LEFT JOIN LATERAL (SELECT e.ctid, e.* FROM board._entry e WHERE e.keyed AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[touched.c1::board._c1] COLLATE pg_catalog."default")) LIMIT 1) held ON true
LEFT JOIN LATERAL (
    SELECT r.ordered, r.c1, s.*, results.*
    FROM (SELECT e.* FROM board._input e WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[touched.c1::board._c1] COLLATE pg_catalog."default"))
          ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST, (e.c4) ASC NULLS LAST LIMIT 1) r,
    LATERAL (SELECT (
                        (touched.count2 + coalesce(CASE WHEN counted THEN held.count2 END, '0'))::bigint) AS count2, (
                        (touched.highs2 + coalesce(CASE WHEN counted THEN held.highs2 END, '0'))::bigint) AS highs2, (
                        (touched.lows2 + coalesce(CASE WHEN counted THEN held.lows2 END, '0'))::bigint) AS lows2, trim_scale(
                        (touched.sum2 + coalesce(CASE WHEN counted THEN held.sum2 END, '0'))::numeric) AS sum2) s,
    LATERAL (
SELECT (
(SELECT e.c5 FROM board._input e
 WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[r.c1::board._c1] COLLATE pg_catalog."default")) AND e.c5 IS NOT NULL
 ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") DESC NULLS FIRST, e.c5 DESC, (e.c4) DESC NULLS FIRST
 LIMIT 1)
)::integer AS aggregate_e391aca099e8c712783e1447ebdc6a77, (
    CASE WHEN s.count2 > 0 THEN (
        s.sum2
        + ('0e-' || coalesce(
(SELECT e.c6 FROM board._input e
 WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[r.c1::board._c1] COLLATE pg_catalog."default")) AND e.c6 IS NOT NULL
 ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") DESC NULLS FIRST, e.c6 DESC, (e.c4) DESC NULLS FIRST
 LIMIT 1)
, 0))::numeric
        + (CASE WHEN s.highs2 > 0 THEN 'infinity' ELSE '0' END)::numeric
        + (CASE WHEN s.lows2 > 0 THEN '-infinity' ELSE '0' END)::numeric
    )::numeric  END
)::numeric AS aggregate_11c8bd65aa6aca398ba413de528cfb5a
 OFFSET 0) aggregates,
    LATERAL (SELECT aggregate_11c8bd65aa6aca398ba413de528cfb5a AS c2, aggregate_e391aca099e8c712783e1447ebdc6a77 AS c3 FROM
(SELECT r.c1 AS team, r.c4 AS id, r.c5 AS score, r.c7 AS bonus) source
) results
    OFFSET 0) v ON true
WHERE held.ctid IS NOT NULL OR v.ordered
),
deleted AS (
    DELETE FROM board._entry e
    WHERE e.ctid = ANY (ARRAY(SELECT c.tid FROM change c WHERE NOT c.adds))
    RETURNING 1),
updated AS (
    UPDATE board._entry e SET c1 = c.c1, c2 = c.c2, c3 = c.c3, count2 = c.count2, highs2 = c.highs2, lows2 = c.lows2, sum2 = c.sum2, ordered = c.ordered
    FROM change c
    WHERE c.adds AND c.differs AND e.ctid = c.tid),
inserted AS (
    INSERT INTO board._entry (c1, c2, c3, count2, highs2, lows2, sum2, ordered)
    SELECT c.c1, c.c2, c.c3, c.count2, c.highs2, c.lows2, c.sum2, c.ordered FROM change c
    WHERE c.adds AND c.tid IS NULL AND (SELECT count(*) FROM deleted) >= 0)
SELECT ARRAY(
    SELECT ROW(m.diff, m.c1, m.c2)::board._move
    FROM change c,
         LATERAL (SELECT c.held_c1 AS c1, c.held_c2 AS c2) held,
         LATERAL (SELECT -1 AS diff, held.c1::text, held.c2::numeric WHERE c.was_ordered
                  UNION ALL
                  SELECT 1, c.c1::text, c.c2::numeric WHERE c.ordered) m
    WHERE counted AND c.differs AND (c.was_ordered AND c.ordered AND ((array_remove(ARRAY[held.c2::board._c2], NULL)) = (array_remove(ARRAY[c.c2::board._c2], NULL)) AND (ARRAY[held.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[c.c1::board._c1] COLLATE pg_catalog."default"))) IS NOT TRUE)
        INTO moves;
    END IF;
    IF cardinality(moves) > 0 THEN
        PERFORM board.v1__count_moves(moves);
    END IF;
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
INSERT INTO board._input (c1, c4, c5, c7, c6, ordered)
SELECT v.c1, v.c4, v.c5, v.c7, d.c6, d.ordered
FROM new_rows v , LATERAL (
SELECT f.ordered
       , (SELECT scale(bonus) FROM
(SELECT r.c1 AS team, r.c4 AS id, r.c5 AS score, r.c7 AS bonus) source
 WHERE f.ordered) AS c6
FROM (SELECT v.c1, v.c4, v.c5, v.c7
      OFFSET 0) r,
LATERAL (SELECT (true) IS TRUE AS ordered FROM
(SELECT r.c1 AS team, r.c4 AS id, r.c5 AS score, r.c7 AS bonus) source
 OFFSET 0) f
) d
;
$body$;

CREATE OR REPLACE FUNCTION board.v1__copy_statement() RETURNS text
LANGUAGE sql AS $body$
    SELECT CASE WHEN NOT (true OR false) THEN 'COPY ' || 'board._input' || ' (c1, c4, c5, c7) FROM STDIN' END;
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
    moves board._shift[];
    missing bigint;
BEGIN
    IF counted AND so_far > few AND (so_far > few + 8 * pg_relation_size('board._input') / 8192
                                     OR (SELECT sum(pg_column_size(u.moves)) FROM board._unsettled u) > 2 ^ 27) THEN
        PERFORM board.v1__uncount();
        counted := false;
    END IF;
WITH change AS MATERIALIZED (
    SELECT held.ctid AS tid, c.adds, held.ordered AS was_ordered, v.*, d.*,
           held.c1 AS held_c1, held.c7 AS held_c7,
           NOT (c.retracts AND c.adds) OR record_image_ne(
               ROW(held.c1::text, held.c4::bigint, held.c5::integer, held.c7::numeric, held.c6::integer, held.ordered),
               ROW(v.c1::text, v.c4::bigint, v.c5::integer, v.c7::numeric, d.c6::integer,
                   d.ordered)) AS differs,
           c.retracts AND held.ctid IS NULL OR c.carried IS NOT NULL AND origin.keyed IS NULL AS lost
    FROM
unnest(changes::board._change[])
 c
    CROSS JOIN LATERAL (SELECT c.origin_c4 AS c4) o
    LEFT JOIN LATERAL (SELECT e.ctid, e.* FROM board._input e
                       WHERE c.retracts AND e.keyed AND ((e.c4) = (c.c4)) LIMIT 1) held ON true
    LEFT JOIN LATERAL (SELECT e.* FROM board._input e
                       WHERE c.carried IS NOT NULL AND e.keyed AND ((e.c4) = (o.c4)) LIMIT 1) origin ON true
    CROSS JOIN LATERAL (
        SELECT CASE WHEN c.carried[1] THEN origin.c1 ELSE c.c1 END AS c1, CASE WHEN c.carried[2] THEN origin.c4 ELSE c.c4 END AS c4, CASE WHEN c.carried[3] THEN origin.c5 ELSE c.c5 END AS c5, CASE WHEN c.carried[4] THEN origin.c7 ELSE c.c7 END AS c7) v
    LEFT JOIN LATERAL (SELECT * FROM (
SELECT f.ordered
       , (SELECT scale(bonus) FROM
(SELECT r.c1 AS team, r.c4 AS id, r.c5 AS score, r.c7 AS bonus) source
 WHERE f.ordered) AS c6
FROM (SELECT v.c1, v.c4, v.c5, v.c7
      OFFSET 0) r,
LATERAL (SELECT (true) IS TRUE AS ordered FROM
(SELECT r.c1 AS team, r.c4 AS id, r.c5 AS score, r.c7 AS bonus) source
 OFFSET 0) f
) d WHERE c.adds OFFSET 0) d ON true
    ),
deleted AS (
    DELETE FROM board._input e
    WHERE e.ctid = ANY (ARRAY(SELECT c.tid FROM change c WHERE NOT c.adds))
    RETURNING 1),
updated AS (
    UPDATE board._input e SET c1 = c.c1, c4 = c.c4, c5 = c.c5, c7 = c.c7, c6 = c.c6, ordered = c.ordered
    FROM change c
    WHERE c.adds AND c.differs AND e.ctid = c.tid),
inserted AS (
    INSERT INTO board._input (c1, c4, c5, c7, c6, ordered)
    SELECT c.c1, c.c4, c.c5, c.c7, c.c6, c.ordered FROM change c
    WHERE c.adds AND c.tid IS NULL AND (SELECT count(*) FROM deleted) >= 0)
SELECT ARRAY(
    SELECT ROW(m.diff, m.c1, m.c7)::board._shift
    FROM change c,
         LATERAL (SELECT c.held_c1 AS c1, c.held_c7 AS c7) held,
         LATERAL (SELECT -1 AS diff, held.c1::text, held.c7::numeric WHERE c.was_ordered
                  UNION ALL
                  SELECT 1, c.c1::text, c.c7::numeric WHERE c.ordered) m
    WHERE counted AND c.differs )
, (SELECT count(*) FROM change c WHERE c.lost)
    INTO moves, missing;
    IF missing > 0 THEN
        RAISE EXCEPTION '% changed rows are not in the side tables', missing USING ERRCODE = 'data_corrupted';
    ELSIF cardinality(moves) > 0 AND so_far > few THEN
        INSERT INTO board._unsettled VALUES (moves);
    ELSIF cardinality(moves) > 0 THEN
        PERFORM
board.v1__regroup(moves, true)
;
    END IF;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__clear() RETURNS void
LANGUAGE sql AS $body$
    SELECT board.v1__uncount();
    DELETE FROM board._input;
$body$;

CREATE OR REPLACE FUNCTION board.v1__index() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET maintenance_work_mem = '128MB' AS $body$
BEGIN
    IF EXISTS (SELECT FROM pg_index i WHERE i.indrelid = 'board._input'::regclass) THEN
        RETURN;
    END IF;

CREATE UNIQUE INDEX _input_identity ON board._input (c4) WITH (fillfactor = 70) WHERE keyed;
    CREATE INDEX _input_group ON board._input ((ARRAY[c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST
, c4) WHERE ordered;
    CREATE INDEX _input_c5 ON board._input (
        (ARRAY[c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST
, c5, c4) WHERE ordered;
    CREATE INDEX _input_c6 ON board._input (
        (ARRAY[c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST
, c6, c4) WHERE ordered;
    CREATE UNIQUE INDEX _entry_key ON board._entry ((ARRAY[c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST
) WHERE keyed;
    CREATE INDEX _entry_order ON board._entry ((array_remove(ARRAY[c2::board._c2], NULL)) DESC NULLS LAST
, (ARRAY[c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST
) INCLUDE (c2)
    WITH (fillfactor = 70) WHERE ordered;
    CREATE INDEX _entry_plain_key ON board._entry (c1) WHERE keyed AND ordered;
    CREATE INDEX _entry_plain_order ON board._entry (c2 DESC NULLS LAST, c1 COLLATE pg_catalog."default" ASC NULLS LAST)
    WHERE keyed AND ordered;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__begin_refill() RETURNS boolean
LANGUAGE plpgsql AS $body$
BEGIN
    IF EXISTS (SELECT FROM board._input) THEN
BEGIN
    PERFORM board.v1__index();
EXCEPTION WHEN program_limit_exceeded THEN
    TRUNCATE board._input;
    PERFORM board.v1__index();
END;
    END IF;
    IF EXISTS (SELECT FROM board._input) THEN
        RETURN false;
    END IF;
    PERFORM board.v1__uncount();
    RETURN true;
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__end_refill(source_rows bigint) RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
IF (SELECT count(*) FROM board._input) <> source_rows THEN
    RAISE EXCEPTION 'the side tables do not hold as many rows as the source' USING ERRCODE = 'data_corrupted';
END IF;
    PERFORM board.v1__index();
    PERFORM board.v1__settle();
END
$body$;

CREATE OR REPLACE FUNCTION board.v1__audit_groups(after_text text, OUT last text, OUT wrong jsonb)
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
DECLARE
    after board._shift := after_text::board._shift;
    counted CONSTANT boolean := false;
BEGIN
WITH page AS MATERIALIZED (
    SELECT DISTINCT * FROM (
        SELECT * FROM (
SELECT e.c1
FROM ((SELECT e.* FROM board._input e WHERE after_text IS NULL AND e.ordered ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST)
      UNION ALL
      (SELECT e.* FROM board._input e WHERE after_text IS NOT NULL AND e.ordered AND (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") > (ARRAY[after.c1::board._c1] COLLATE pg_catalog."default") ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST)
      LIMIT 10000) e
 UNION ALL
SELECT e.c1
FROM ((SELECT e.* FROM board._entry e WHERE after_text IS NULL AND e.keyed ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST)
      UNION ALL
      (SELECT e.* FROM board._entry e WHERE after_text IS NOT NULL AND e.keyed AND (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") > (ARRAY[after.c1::board._c1] COLLATE pg_catalog."default") ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST)
      LIMIT 10000) e
) e ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST LIMIT 10000) e),
shift AS (
    SELECT 1 AS diff, e.c1, e.c7
    FROM page, LATERAL (SELECT * FROM board._input e WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[page.c1::board._c1] COLLATE pg_catalog."default")) OFFSET 0) e
    UNION ALL
    SELECT 0, page.c1, NULL FROM page),
change AS (
SELECT held.ctid AS tid, v.ordered IS NOT NULL AS adds, held.ordered AS was_ordered, v.*,
       held.c1 AS held_c1, held.c2 AS held_c2,
       held.ctid IS NULL OR v.ordered IS NULL OR record_image_ne(
           ROW(held.c1::text, held.c2::numeric, held.c3::integer, held.count2::bigint, held.highs2::bigint, held.lows2::bigint, held.sum2::numeric, held.ordered),
           ROW(v.c1::text, v.c2::numeric, v.c3::integer, v.count2::bigint, v.highs2::bigint, v.lows2::bigint, v.sum2::numeric, v.ordered)) AS differs
FROM (SELECT r.c1
             , coalesce(count(r.c7) FILTER (WHERE r.diff > 0 AND true), '0')
                          - coalesce(count(r.c7) FILTER (WHERE r.diff < 0 AND true), '0') AS count2, coalesce(count(*) FILTER (WHERE r.diff > 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7 > '0'), '0')
                          - coalesce(count(*) FILTER (WHERE r.diff < 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7 > '0'), '0') AS highs2, coalesce(count(*) FILTER (WHERE r.diff > 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7::text IN ('NaN', '-Infinity', '-infinity')), '0')
                          - coalesce(count(*) FILTER (WHERE r.diff < 0 AND NOT scale(r.c7) IS NOT NULL AND r.c7::text IN ('NaN', '-Infinity', '-infinity')), '0') AS lows2, coalesce(sum(r.c7) FILTER (WHERE r.diff > 0 AND scale(r.c7) IS NOT NULL), '0')
                          - coalesce(sum(r.c7) FILTER (WHERE r.diff < 0 AND scale(r.c7) IS NOT NULL), '0') AS sum2
      FROM shift r GROUP BY r.c1) touched
LEFT JOIN LATERAL (SELECT e.ctid, e.* FROM board._entry e WHERE e.keyed AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[touched.c1::board._c1] COLLATE pg_catalog."default")) LIMIT 1) held ON true
LEFT JOIN LATERAL (
    SELECT r.ordered, r.c1, s.*, results.*
    FROM (SELECT e.* FROM board._input e WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[touched.c1::board._c1] COLLATE pg_catalog."default"))
          ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") ASC NULLS LAST, (e.c4) ASC NULLS LAST LIMIT 1) r,
    LATERAL (SELECT (
                        (touched.count2 + coalesce(CASE WHEN counted THEN held.count2 END, '0'))::bigint) AS count2, (
                        (touched.highs2 + coalesce(CASE WHEN counted THEN held.highs2 END, '0'))::bigint) AS highs2, (
                        (touched.lows2 + coalesce(CASE WHEN counted THEN held.lows2 END, '0'))::bigint) AS lows2, trim_scale(
                        (touched.sum2 + coalesce(CASE WHEN counted THEN held.sum2 END, '0'))::numeric) AS sum2) s,
    LATERAL (
SELECT (
(SELECT e.c5 FROM board._input e
 WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[r.c1::board._c1] COLLATE pg_catalog."default")) AND e.c5 IS NOT NULL
 ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") DESC NULLS FIRST, e.c5 DESC, (e.c4) DESC NULLS FIRST
 LIMIT 1)
)::integer AS aggregate_e391aca099e8c712783e1447ebdc6a77, (
    CASE WHEN s.count2 > 0 THEN (
        s.sum2
        + ('0e-' || coalesce(
(SELECT e.c6 FROM board._input e
 WHERE e.ordered AND ((ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") = (ARRAY[r.c1::board._c1] COLLATE pg_catalog."default")) AND e.c6 IS NOT NULL
 ORDER BY (ARRAY[e.c1::board._c1] COLLATE pg_catalog."default") DESC NULLS FIRST, e.c6 DESC, (e.c4) DESC NULLS FIRST
 LIMIT 1)
, 0))::numeric
        + (CASE WHEN s.highs2 > 0 THEN 'infinity' ELSE '0' END)::numeric
        + (CASE WHEN s.lows2 > 0 THEN '-infinity' ELSE '0' END)::numeric
    )::numeric  END
)::numeric AS aggregate_11c8bd65aa6aca398ba413de528cfb5a
 OFFSET 0) aggregates,
    LATERAL (SELECT aggregate_11c8bd65aa6aca398ba413de528cfb5a AS c2, aggregate_e391aca099e8c712783e1447ebdc6a77 AS c3 FROM
(SELECT r.c1 AS team, r.c4 AS id, r.c5 AS score, r.c7 AS bonus) source
) results
    OFFSET 0) v ON true
WHERE held.ctid IS NOT NULL OR v.ordered
)
SELECT (SELECT ROW(0, page.c1, NULL)::board._shift::text
        FROM page ORDER BY (ARRAY[page.c1::board._c1] COLLATE pg_catalog."default") DESC NULLS FIRST LIMIT 1),
       coalesce(jsonb_agg(jsonb_build_object(
           'kind', CASE WHEN c.tid IS NULL THEN 'missing' WHEN c.adds THEN 'changed' ELSE 'extra' END,
           'key', ARRAY[coalesce(c.c1::text COLLATE "C", c.held_c1::text)])), '[]')
FROM change c WHERE c.differs
    INTO last, wrong;
END
$body$;
