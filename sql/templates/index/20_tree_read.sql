-- Walking a partition's tree, up from a bucket or down to one.

-- How many entries come before a bucket.
CREATE OR REPLACE FUNCTION {{own}}before(bucket bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    child bigint := bucket;
    above bigint := (SELECT b.node FROM {{own}}bucket b WHERE b.id = bucket);
    before bigint := 0;
BEGIN
    WHILE above IS NOT NULL LOOP
        SELECT n.id, n.parent, before + coalesce(n.entries[array_position(n.children, child) - 1], 0)
        INTO STRICT child, above, before FROM {{own}}node n WHERE n.id = above;
    END LOOP;
    RETURN before;
END
$body$;

-- The bucket that counts a partition's nth entry or nth tie, and the entries and ties before it.
-- If its cut is inside a tie, tie_rank is the rank that the tie shares.
CREATE OR REPLACE FUNCTION {{own}}seek(
    here {{own}}node, nth bigint, by_ties boolean,
    OUT cut {{own}}bucket, OUT entries bigint, OUT ties bigint, OUT tie_rank bigint)
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    passed integer;
BEGIN
    entries := 0;
    ties := 0;
    LOOP
        passed := CASE WHEN by_ties THEN width_bucket(nth - ties - 1, here.ties)
                       ELSE width_bucket(nth - entries - 1, here.entries) END;
        entries := entries + coalesce(here.entries[passed], 0);
        ties := ties + coalesce(here.ties[passed], 0);
        EXIT WHEN here.height = 1;
        SELECT n.* INTO STRICT here FROM {{own}}node n WHERE n.id = here.children[passed + 1];
    END LOOP;
    SELECT b.* INTO STRICT cut FROM {{own}}bucket b WHERE b.id = here.children[passed + 1];
    IF cut.kind = 2 THEN
        tie_rank := 1 + coalesce(entries - here.entries[passed] + here.entries[array_position(here.children, cut.head) - 1],
                                 {{own}}before(cut.head));
    END IF;
END
$body$;

-- The public rank_of, for the other functions that start from a key. They must not mix two versions.
CREATE OR REPLACE FUNCTION {{own}}rank_of({{#key , }}{{argument_type}}{{/key}}) RETURNS SETOF {{own}}row
LANGUAGE plpgsql STABLE ROWS 1 AS $body$
{{> find_key}}
    IF NOT FOUND THEN
        RETURN;
    END IF;
    {{> rank_entry}}
END
$body$;
