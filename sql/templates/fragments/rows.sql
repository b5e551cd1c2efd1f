-- Returns the ranked rows numbered `first` to `last` under `root`, cut by `max_rows` and `reverse`.
-- It descends once and counts on from the bucket's cut.
-- Needs in scope: fetching_all, fn, kinds, order, outputs, own, partition, sort, tie, value
-- Needs in SQL: root, a _node; first, last and max_rows, bigint variables; reverse, a boolean
DECLARE
    before record;
    cut {{own}}bucket;
    tie {{own}}bucket;  -- holds the order values of the latest entry
    entry record;
    rank bigint;
    dense_rank bigint;
    row_number bigint;
BEGIN
    first := greatest(first, 1);
    last := least(last, pgrank.total(root.entries));
    IF first > last OR max_rows <= 0 THEN
        RETURN;
    END IF;
    max_rows := least(max_rows, last - first + 1);
    IF reverse THEN
        RETURN QUERY SELECT * FROM {{fn}}range(root, last - max_rows + 1, last, NULL, false) r ORDER BY r.row_number DESC;
        RETURN;
    END IF;

    before := {{fn}}seek(root, first, false);
    cut := before.cut;
    tie := cut;
    rank := before.tie_rank;
    dense_rank := before.ties;
    row_number := before.entries;
    {{#kinds}}
    IF cut.kind = {{kind}} THEN
        FOR entry IN SELECT * FROM ({{#fetching_all}}{{> entries_from_cut}}{{/fetching_all}}) e LIMIT first - 1 - before.entries + max_rows LOOP
            row_number := row_number + 1;
            IF rank IS NULL OR NOT {{entry.order = tie}} THEN
                rank := row_number;
                dense_rank := dense_rank + 1;
                {{#order}}tie.{{column}} := entry.{{column}}; {{/order}}
            END IF;
            IF row_number >= first THEN
                RETURN NEXT ROW(rank, dense_rank, row_number, {{#outputs , }}entry.{{column}}{{/outputs}})::{{own}}row;
            END IF;
        END LOOP;
    END IF;
    {{/kinds}}
END;
