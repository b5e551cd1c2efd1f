-- Returns the ranked row of `probe`.
-- Needs in scope: bucket_max, fetched, fn, kinds, lead, order, outputs, own, partition, several_terms, slotted, sort, tie, tie_lead, value, within
-- Needs in SQL: the variables of find_key
{{> find_cut}}

IF
{{#kinds ELSIF}}
cut.kind = {{kind}} {{^at_start}}AND NOT {{cut.order = probe}}{{/at_start}} THEN  -- the entry's tie starts further on in the bucket
    RETURN QUERY
    SELECT cut.entries_before + 1 + count(*) FILTER (WHERE {{e.order < probe}}),
           cut.ties_before + count(DISTINCT {{e.order AS_ONE}}) {{#in_tie}}FILTER (WHERE NOT {{e.order = cut}}){{/in_tie}},
           cut.entries_before + count(*),
           {{#outputs , }}probe.{{column}}{{/outputs}}
    -- Only the first term ends the scan. If there are others, many entries may share it. The constant limit is for the planner.
    FROM (SELECT * FROM (SELECT * FROM ({{> entries_from_cut}}) e WHERE {{e.lead <= probe}}
                         {{#several_terms}}LIMIT {{bucket_max}}{{/several_terms}}) e
          {{#several_terms}}LIMIT cut.size{{/several_terms}}) e
    WHERE {{e.within <= probe}};
{{/kinds}}
ELSIF cut.kind = 1 THEN  -- it starts at the cut
    RETURN QUERY
    SELECT cut.entries_before + 1, cut.ties_before + 1, cut.entries_before + count(*), {{#outputs , }}probe.{{column}}{{/outputs}}
    FROM ({{#rungs e.tie <= probe}}
        SELECT FROM {{own}}entry e WHERE e.ordered AND {{e.value = probe}} AND {{rung}}
    {{/rungs}}) e;
ELSE  -- it started in an earlier bucket, where it is counted
    RETURN QUERY
    SELECT {{fn}}before(cut.head) + 1, cut.ties_before, cut.entries_before + count(*), {{#outputs , }}probe.{{column}}{{/outputs}}
    FROM (SELECT * FROM ({{#rungs e.tie >= cut}}
              (SELECT {{fetched}} FROM {{own}}entry e
               WHERE e.ordered AND {{e.value = cut}} AND {{rung}} AND {{e.tie_lead <= probe}}
               ORDER BY {{e.sort FORWARD}})
          {{/rungs}}) e LIMIT {{bucket_max}}) e
    WHERE {{e.tie <= probe}};
END IF;
