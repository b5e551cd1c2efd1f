{{#slotted}}
-- Walking a partition's tree, up from a bucket or down to one.

-- How many entries come before a bucket.
CREATE OR REPLACE FUNCTION {{fn}}before(bucket bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    cut record;
BEGIN
    SELECT {{> uncounted_cut}} INTO STRICT cut FROM {{own}}bucket b WHERE b.id = bucket;
    {{> climb}}
    RETURN cut.entries_before;
END
$body$;

-- The bucket that counts a partition's nth entry or nth tie, and the entries and ties before it.
-- If its cut is inside a tie, tie_rank is the rank that the tie shares.
CREATE OR REPLACE FUNCTION {{fn}}seek(
    here {{own}}node, nth bigint, by_ties boolean,
    OUT cut {{own}}bucket, OUT entries bigint, OUT ties bigint, OUT tie_rank bigint)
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
        SELECT n.* INTO here FROM {{own}}node n WHERE n.parent = here.id AND n.slot = passed + 1 {{> newest}};
        IF NOT FOUND THEN
            PERFORM pgrank.miss_node();
        END IF;
    END LOOP;
    SELECT b.* INTO STRICT cut FROM {{own}}bucket b WHERE b.node = here.id AND b.slot = passed + 1;
    IF cut.kind = 2 THEN
        tie_rank := 1 + {{fn}}before(cut.head);
    END IF;
END
$body$;
{{/slotted}}
