-- The same as find_cut, in a tree whose nodes list their children.
-- Needs in scope: bucket_max, order, own, partition, tie, value
-- Needs in SQL: probe, with the sorted columns; cut, a record
SELECT b.* INTO cut FROM ({{> cuts_before}} UNION ALL {{> first_cut}} LIMIT 1) b;
IF cut.kind = 2 AND {{cut.order = probe}} AND {{probe.tie < cut}} THEN
    SELECT b.* INTO STRICT cut FROM ({{> cut_in_tie}}) b;
END IF;
SELECT b.*, 0::bigint AS entries_before, 0::bigint AS ties_before, {{bucket_max}} AS size, b.node AS above, b.id AS child
INTO STRICT cut FROM {{own}}bucket b WHERE b.id = cut.id;
WHILE cut.above IS NOT NULL LOOP
    SELECT n.parent, n.id, cut.entries_before + coalesce(n.entries[s.passed], 0), cut.ties_before + coalesce(n.ties[s.passed], 0)
    INTO STRICT cut.above, cut.child, cut.entries_before, cut.ties_before
    FROM {{own}}node n, LATERAL (SELECT array_position(n.children, cut.child) - 1 AS passed) s WHERE n.id = cut.above;
END LOOP;
