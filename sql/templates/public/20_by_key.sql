-- The public functions that start from a key. Their arguments bear the user's column names, which
-- could be anything, so the bodies read them by position and let our own names win.

CREATE OR REPLACE FUNCTION {{schema}}.rank_of({{#arguments key}}{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 1 AS $body$
{{> find_key}}
    IF NOT FOUND THEN
        IF {{> superseded}} THEN
            RETURN QUERY SELECT * FROM {{fn}}retry_rank_of({{#key , }}${{n}}{{/key}});
        END IF;
        RETURN;
    END IF;
    {{> rank_entry}}
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.around({{#arguments key}}n bigint{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 20 AS $body$
{{> find_entry}}
    IF {{> superseded}} THEN
        RETURN QUERY SELECT * FROM {{fn}}retry_around({{#key , }}${{n}}{{/key}}, n);
        RETURN;
    END IF;
    IF entry.rank IS NOT NULL AND n >= 0 THEN
        n := least(n, pgrank.total(root.entries));
        RETURN QUERY SELECT * FROM {{fn}}range(root, entry.row_number - n, entry.row_number + n, NULL, false);
    END IF;
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.percent_rank_of({{#arguments key}}{{/arguments}}) RETURNS float8
{{> public}} AS $body$
{{> find_entry}}
    IF {{> superseded}} THEN
        RETURN {{fn}}retry_percent_rank_of({{#key , }}${{n}}{{/key}});
    END IF;
    RETURN (entry.rank - 1)::float8 / greatest(pgrank.total(root.entries) - 1, 1)::float8;
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.cume_dist_of({{#arguments key}}{{/arguments}}) RETURNS float8
{{> public}} AS $body$
{{> find_entry}}
    IF {{> superseded}} THEN
        RETURN {{fn}}retry_cume_dist_of({{#key , }}${{n}}{{/key}});
    END IF;
    IF entry.rank IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN {{fn}}count_through(root, entry.dense_rank, true)::float8 / pgrank.total(root.entries)::float8;
END
$body$;
