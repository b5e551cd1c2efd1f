-- Walking a partition's tree, up from a bucket or down to one.

-- The entries and ties before a bucket, and the entries in it.
CREATE OR REPLACE FUNCTION {{schema}}._before(child bigint, node bigint, OUT entries bigint, OUT ties bigint, OUT size bigint)
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    here record;
    slot integer;
BEGIN
    entries := 0;
    ties := 0;
    WHILE node IS NOT NULL LOOP
        SELECT n.parent, n.children, n.entries, n.ties INTO STRICT here FROM {{schema}}._node n WHERE n.id = node;
        slot := array_position(here.children, child);
        size := coalesce(size, here.entries[slot] - coalesce(here.entries[slot - 1], 0));
        entries := entries + coalesce(here.entries[slot - 1], 0);
        ties := ties + coalesce(here.ties[slot - 1], 0);
        child := node;
        node := here.parent;
    END LOOP;
END
$body$;

-- The bucket that counts a partition's nth entry or nth tie, with the figures that _before gives.
CREATE OR REPLACE FUNCTION {{schema}}._seek(
    here {{schema}}._node, nth bigint, by_ties boolean,
    OUT bucket bigint, OUT entries bigint, OUT ties bigint, OUT size bigint)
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
        bucket := here.children[passed + 1];
        EXIT WHEN here.height = 1;
        SELECT n.* INTO STRICT here FROM {{schema}}._node n WHERE n.id = bucket;
    END LOOP;
    size := here.entries[passed + 1] - coalesce(here.entries[passed], 0);
END
$body$;

-- The rank that the entries of a long tie share, given one of the cuts inside it.
CREATE OR REPLACE FUNCTION {{schema}}._tie_rank(cut {{schema}}._bucket) RETURNS bigint
LANGUAGE plpgsql STABLE AS $body$
BEGIN
    RETURN (SELECT ({{schema}}._before(b.id, b.node)).entries + 1 FROM {{schema}}._bucket b WHERE b.id = cut.head);
END
$body$;

-- The root of a probe's partition; all NULL if the partition is empty.
CREATE OR REPLACE FUNCTION {{schema}}._root(probe {{schema}}._probe) RETURNS {{schema}}._node
LANGUAGE plpgsql STABLE AS $body$
DECLARE
    root {{schema}}._node;
BEGIN
    {{> guard}}
    SELECT n.* INTO root FROM {{schema}}._node n WHERE n.id = (SELECT b.id FROM ({{> first_cut}}) b);
    RETURN root;
END
$body$;
