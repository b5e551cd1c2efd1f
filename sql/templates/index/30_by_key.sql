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
    tie_offset bigint;
    bucket_size bigint;
BEGIN
    -- This is the call that must be fastest. Each statement and expression is set up anew in every
    -- transaction, at more than the cost of running it, so there are as few as can be.
    SELECT e.* INTO probe FROM {{schema}}._entry e, (SELECT {{#key , }}${{n}} AS {{column}}{{/key}}) k
    WHERE e.keyed AND {{e.key = k}} AND {{> answers}}
      {{#hides_entries}}AND e.ordered::integer = 1{{/hides_entries}};  -- in a form that is no index's predicate
    IF NOT FOUND THEN
        PERFORM pgrank.require_answer({{index_name}});
        RETURN;
    END IF;

    SELECT b.*, b.kind > 0 AND {{b.order = probe}} AS tied INTO cut FROM ({{> cuts_before}}) b LIMIT 1;
    IF NOT FOUND THEN
        SELECT b.*, false AS tied INTO STRICT cut FROM ({{> first_cut}}) b;
    ELSIF cut.tied AND cut.kind = 2 AND {{probe.tie < cut}} THEN
        SELECT b.*, true AS tied INTO STRICT cut FROM ({{> cut_in_tie}}) b;
    END IF;

    -- tie_offset leads from the bucket back to its head, if the same node has both.
    SELECT n.id, n.parent, coalesce(n.entries[s.passed], 0), coalesce(n.ties[s.passed], 0),
           n.entries[array_position(n.children, cut.head) - 1] - n.entries[s.passed], n.entries[s.passed + 1] - coalesce(n.entries[s.passed], 0)
    INTO STRICT child, above, entries_before, ties_before, tie_offset, bucket_size
    FROM {{schema}}._node n, LATERAL (SELECT array_position(n.children, cut.id) - 1 AS passed) s
    WHERE n.id = cut.node;
    WHILE above IS NOT NULL LOOP
        SELECT n.id, n.parent, entries_before + coalesce(n.entries[s.passed], 0), ties_before + coalesce(n.ties[s.passed], 0)
        INTO STRICT child, above, entries_before, ties_before
        FROM {{schema}}._node n, LATERAL (SELECT array_position(n.children, child) - 1 AS passed) s
        WHERE n.id = above;
    END LOOP;

    CASE cut.kind + 3 * cut.tied::integer
    WHEN 4 THEN  -- the entry's tie starts at the cut
        RETURN QUERY
        SELECT entries_before + 1, ties_before + 1, entries_before + count(*), {{#outputs , }}probe.{{column}}{{/outputs}}
        FROM ({{#rungs e.tie <= probe}}
            SELECT FROM {{schema}}._entry e WHERE e.ordered AND {{e.value = probe}} AND {{rung}}
        {{/rungs}}) e;
    WHEN 5 THEN  -- it started in an earlier bucket, where it is counted
        RETURN QUERY
        SELECT 1 + coalesce(entries_before + tie_offset, {{schema}}._before(cut.head)), ties_before, entries_before + count(*),
               {{#outputs , }}probe.{{column}}{{/outputs}}
        FROM (SELECT * FROM ({{#rungs e.tie >= cut}}
                  (SELECT e.* FROM {{schema}}._entry e
                   WHERE e.ordered AND {{e.value = cut}} AND {{rung}} AND {{e.tie_lead <= probe}}
                   ORDER BY {{e.sort FORWARD}})
              {{/rungs}}) e LIMIT {{bucket_max}}) e
        WHERE {{e.tie <= probe}};
    {{#kinds}}
    WHEN {{kind}} THEN  -- it starts further on in the bucket
        RETURN QUERY
        SELECT entries_before + 1 + count(*) FILTER (WHERE {{e.order < probe}}),
               ties_before + count(DISTINCT {{e.order AS_ONE}}) {{#in_tie}}FILTER (WHERE NOT {{e.order = cut}}){{/in_tie}},
               entries_before + count(*),
               {{#outputs , }}probe.{{column}}{{/outputs}}
        -- The constant limit is for the planner.
        FROM (SELECT * FROM (SELECT * FROM ({{> entries_from_cut}}) e WHERE {{e.lead <= probe}} LIMIT {{bucket_max}}) e LIMIT bucket_size) e
        WHERE {{e.within <= probe}};
    {{/kinds}}
    END CASE;
END
$body$;

CREATE OR REPLACE VIEW {{schema}}.by_key AS
SELECT r.rank, r.dense_rank, r.row_number, {{#outputs , }}e.{{column}} AS {{identifier}}{{/outputs}}
FROM {{schema}}._entry e, {{schema}}.rank_of({{#key , }}e.{{column}}{{/key}}) r
WHERE {{> guard}} AND e.keyed AND e.ordered;

CREATE OR REPLACE FUNCTION {{schema}}.around({{#arguments key}}n bigint{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 20 AS $body$
{{> find_entry}}
    IF entry.rank IS NOT NULL AND n >= 0 THEN
        n := least(n, pgrank.total(root.entries));
        RETURN QUERY SELECT * FROM {{schema}}._rows(root, entry.row_number - n, entry.row_number + n, NULL, false);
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
    RETURN {{schema}}._count_through(root, entry.dense_rank, true)::float8 / pgrank.total(root.entries)::float8;
END
$body$;
