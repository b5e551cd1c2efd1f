-- The public functions that start from a key. Their arguments bear the user's column names, which
-- could be anything, so the bodies read them by position and let our own names win.

CREATE OR REPLACE FUNCTION {{schema}}.rank_of({{#arguments key}}{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 1 AS $body$
#variable_conflict use_column
DECLARE
    probe {{schema}}._probe;
    entry {{schema}}._entry;
    cut {{schema}}._bucket;
    before record;
    counted record;
    result {{schema}}.ranked;
BEGIN
    {{> guard}}
    {{#key}}probe.{{column}} := ${{n}}; {{/key}}
    SELECT e.* INTO entry FROM {{schema}}._entry e WHERE e.keyed AND {{e.key = probe}};
    IF entry.keyed IS NULL THEN
        RETURN;
    END IF;
    {{#sorted}}probe.{{column}} := entry.{{column}}; {{/sorted}}

    SELECT * INTO STRICT cut FROM ({{> last_cut}}) b;
    IF cut.kind = 2 AND {{cut.order = probe}} THEN
        SELECT * INTO STRICT cut FROM ({{> cut_in_tie}}) b;
    END IF;
    before := {{schema}}._before(cut.id, cut.node);

    IF cut.kind = 2 AND {{cut.order = probe}} THEN
        -- The tie began in an earlier bucket, and is among the ties before this one.
        SELECT {{schema}}._tie_rank(cut) AS rank, before.ties AS dense_rank, before.entries + count(*) AS row_number
        INTO counted
        FROM (SELECT * FROM ({{#rungs e.tie >= cut}}
                  (SELECT e.* FROM {{schema}}._entry e
                   WHERE e.ordered AND {{e.value = cut}} AND {{rung}} AND {{e.tie_lead <= probe}}
                   ORDER BY {{e.sort FORWARD}})
              {{/rungs}}) e LIMIT before.size) e
        WHERE {{e.tie <= probe}};
    ELSE
        SELECT before.entries + 1 + count(*) FILTER (WHERE {{e.order < probe}}) AS rank,
               before.ties + count(DISTINCT ({{e.order}})) FILTER (WHERE NOT (cut.kind = 2 AND {{e.order = cut}})) AS dense_rank,
               before.entries + count(*) AS row_number
        INTO counted
        FROM (SELECT * FROM ({{> entries_from_cut}}) e WHERE {{e.lead <= probe}} LIMIT before.size) e
        WHERE {{e.within <= probe}};
    END IF;

    result := ROW(counted.rank, counted.dense_rank, counted.row_number, {{#outputs , }}entry.{{column}}{{/outputs}});
    RETURN NEXT result;
END
$body$;

CREATE OR REPLACE VIEW {{schema}}.by_key AS
SELECT r.rank, r.dense_rank, r.row_number, {{#outputs , }}e.{{column}} AS {{identifier}}{{/outputs}}
FROM {{schema}}._entry e, {{schema}}.rank_of({{#key , }}e.{{column}}{{/key}}) r
WHERE {{schema}}._answers() AND e.keyed AND e.ordered;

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
