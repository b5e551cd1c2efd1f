-- The public functions that start from a key. Their arguments bear the user's column names, which
-- could be anything, so the bodies read them by position and let our own names win.

CREATE OR REPLACE FUNCTION {{schema}}.rank_of({{#arguments key}}{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 1 AS $body$
#variable_conflict use_column
DECLARE
    probe record;
    cut record;
    child bigint;
    above bigint;
    entries_before bigint;
    ties_before bigint;
    bucket_size bigint;
BEGIN
    -- This is the call that must be fastest. Each statement and expression is set up anew in every
    -- transaction, at more than the cost of running it, so there are as few as can be.
    SELECT e.* INTO probe FROM {{own}}entry e, (SELECT {{#key , }}${{n}} AS {{column}}{{/key}}) k
    WHERE e.keyed AND {{e.key = k}} AND {{> answers}}
      {{#hides_entries}}AND e.ordered::integer = 1{{/hides_entries}};  -- in a form that is no index's predicate
    IF NOT FOUND THEN
        PERFORM pgrank.require_answer({{index_name}});
        RETURN;
    END IF;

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
END
$body$;

SELECT pgrank.define_view({{index_name}}, 'by_key', $body$
SELECT r.rank, r.dense_rank, r.row_number, {{#outputs , }}e.{{column}} AS {{identifier}}{{/outputs}}
FROM {{own}}entry e, {{schema}}.rank_of({{#key , }}e.{{column}}{{/key}}) r
WHERE {{> guard}} AND e.keyed AND e.ordered
$body$);

CREATE OR REPLACE FUNCTION {{schema}}.around({{#arguments key}}n bigint{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 20 AS $body$
{{> find_entry}}
    IF entry.rank IS NOT NULL AND n >= 0 THEN
        n := least(n, pgrank.total(root.entries));
        RETURN QUERY SELECT * FROM {{own}}rows(root, entry.row_number - n, entry.row_number + n, NULL, false);
    END IF;
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.percent_rank_of({{#arguments key}}{{/arguments}}) RETURNS float8
{{> public}} AS $body$
{{> find_entry}}
    RETURN (entry.rank - 1)::float8 / greatest(pgrank.total(root.entries) - 1, 1)::float8;
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.cume_dist_of({{#arguments key}}{{/arguments}}) RETURNS float8
{{> public}} AS $body$
{{> find_entry}}
    IF entry.rank IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN {{own}}count_through(root, entry.dense_rank, true)::float8 / pgrank.total(root.entries)::float8;
END
$body$;
