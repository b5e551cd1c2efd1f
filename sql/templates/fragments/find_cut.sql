-- Sets `cut` to the bucket of `probe`, with the entries_before and the ties_before it, and at least its size.
-- Needs in scope: bucket_max, order, own, partition, several_terms, slotted, tie, value
-- Needs in SQL: probe, with the sorted columns; cut, a record
SELECT b.*, {{> totals_before}} INTO cut FROM (SELECT * FROM ({{> cuts_before}}) b LIMIT 1) b {{> nodes_above}};
IF NOT FOUND THEN
    SELECT b.*, 0 AS entries_before, 0 AS ties_before, {{#several_terms}}{{bucket_max}} AS size, {{/several_terms}}NULL::bigint AS above, 0 AS place
    INTO STRICT cut FROM ({{> first_cut}}) b;
ELSIF cut.kind = 2 OR cut.above IS NOT NULL THEN
    IF cut.kind = 2 AND {{cut.order = probe}} AND {{probe.tie < cut}} THEN
        SELECT b.*, {{> totals_before}} INTO STRICT cut FROM ({{> cut_in_tie}}) b {{> nodes_above}};
    END IF;
    WHILE cut.above IS NOT NULL LOOP
        SELECT n.parent, n.slot, cut.entries_before + coalesce(n.entries[cut.place - 1], 0), cut.ties_before + coalesce(n.ties[cut.place - 1], 0)
        INTO STRICT cut.above, cut.place, cut.entries_before, cut.ties_before FROM {{own}}node n WHERE n.id = cut.above {{> newest}};
    END LOOP;
END IF;
