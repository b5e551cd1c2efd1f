-- Returns the ranked row of `probe`.
-- Needs in scope: bucket_max, fetched, kinds, lead, order, outputs, own, partition, several_terms, sort, tie, tie_lead, value, within
-- Needs in SQL: the variables of find_key
SELECT b.* INTO cut FROM ({{> cuts_before}}) b LIMIT 1;
IF NOT FOUND THEN
    SELECT b.* INTO STRICT cut FROM ({{> first_cut}}) b;
ELSIF cut.kind = 2 THEN
    IF {{cut.order = probe}} AND {{probe.tie < cut}} THEN
        SELECT b.* INTO STRICT cut FROM ({{> cut_in_tie}}) b;
    END IF;
END IF;

SELECT n.id, n.parent, coalesce(n.entries[s.passed], 0), coalesce(n.ties[s.passed], 0)
       {{#several_terms}}, n.entries[s.passed + 1] - coalesce(n.entries[s.passed], 0){{/several_terms}}
INTO STRICT child, above, entries_before, ties_before {{#several_terms}}, bucket_size{{/several_terms}}
FROM {{own}}node n, LATERAL (SELECT array_position(n.children, cut.id) - 1 AS passed) s
WHERE n.id = cut.node;
WHILE above IS NOT NULL LOOP
    SELECT n.id, n.parent, entries_before + coalesce(n.entries[s.passed], 0), ties_before + coalesce(n.ties[s.passed], 0)
    INTO STRICT child, above, entries_before, ties_before
    FROM {{own}}node n, LATERAL (SELECT array_position(n.children, child) - 1 AS passed) s
    WHERE n.id = above;
END LOOP;

IF
{{#kinds ELSIF}}
cut.kind = {{kind}} {{^at_start}}AND NOT {{cut.order = probe}}{{/at_start}} THEN  -- the entry's tie starts further on in the bucket
    RETURN QUERY
    SELECT entries_before + 1 + count(*) FILTER (WHERE {{e.order < probe}}),
           ties_before + count(DISTINCT {{e.order AS_ONE}}) {{#in_tie}}FILTER (WHERE NOT {{e.order = cut}}){{/in_tie}},
           entries_before + count(*),
           {{#outputs , }}probe.{{column}}{{/outputs}}
    -- Only the first term ends the scan, and many entries may share it. The constant limit is for the planner.
    FROM (SELECT * FROM (SELECT * FROM ({{> entries_from_cut}}) e WHERE {{e.lead <= probe}} LIMIT {{bucket_max}}) e
          {{#several_terms}}LIMIT bucket_size{{/several_terms}}) e
    WHERE {{e.within <= probe}};
{{/kinds}}
ELSIF cut.kind = 1 THEN  -- it starts at the cut
    RETURN QUERY
    SELECT entries_before + 1, ties_before + 1, entries_before + count(*), {{#outputs , }}probe.{{column}}{{/outputs}}
    FROM ({{#rungs e.tie <= probe}}
        SELECT FROM {{own}}entry e WHERE e.ordered AND {{e.value = probe}} AND {{rung}}
    {{/rungs}}) e;
ELSE  -- it started in an earlier bucket, where it is counted
    RETURN QUERY
    SELECT {{own}}before(cut.head) + 1, ties_before, entries_before + count(*), {{#outputs , }}probe.{{column}}{{/outputs}}
    FROM (SELECT * FROM ({{#rungs e.tie >= cut}}
              (SELECT {{fetched}} FROM {{own}}entry e
               WHERE e.ordered AND {{e.value = cut}} AND {{rung}} AND {{e.tie_lead <= probe}}
               ORDER BY {{e.sort FORWARD}})
          {{/rungs}}) e LIMIT {{bucket_max}}) e
    WHERE {{e.tie <= probe}};
END IF;
