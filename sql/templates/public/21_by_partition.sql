-- The public functions that start from a partition.

CREATE OR REPLACE FUNCTION {{schema}}.size({{#arguments partition}}{{/arguments}}) RETURNS bigint
{{> public}} AS $body$
{{> find_partition}}
    IF {{> superseded}} THEN
        RETURN {{fn}}retry_size({{#partition , }}${{n}}{{/partition}});
    END IF;
    RETURN pgrank.total(root.entries);
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.top({{#arguments partition}}n bigint{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 20 AS $body$
{{> find_partition}}
    IF {{> superseded}} THEN
        RETURN QUERY SELECT * FROM {{fn}}retry_top({{#partition}}${{n}}, {{/partition}}n);
        RETURN;
    END IF;
    RETURN QUERY SELECT * FROM {{fn}}range(root, 1, coalesce(n, 0), NULL, false);
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.by_rank({{#arguments partition}}
    first bigint, last bigint, kind text DEFAULT 'row_number', max_rows bigint DEFAULT NULL, reverse boolean DEFAULT false
{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 50 AS $body$
{{> find_partition}}
    IF {{> superseded}} THEN
        RETURN QUERY SELECT * FROM {{fn}}retry_by_rank({{#partition}}${{n}}, {{/partition}}first, last, kind, max_rows, reverse);
        RETURN;
    END IF;
    kind := lower(btrim(kind));
    IF kind IN ('rank', 'dense_rank') THEN
        first := {{fn}}count_through(root, greatest(first, 1) - 1, kind = 'dense_rank') + 1;
        last := CASE WHEN last IS NOT NULL THEN {{fn}}count_through(root, last, kind = 'dense_rank') END;
    ELSIF kind IS DISTINCT FROM 'row_number' THEN
        RAISE EXCEPTION 'kind is %, but must be ''row_number'', ''rank'' or ''dense_rank''', quote_nullable(kind)
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
    {{> rows}}
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.percentile({{#arguments partition}}fraction float8{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 1 AS $body$
{{> find_partition}}
    IF {{> superseded}} THEN
        RETURN QUERY SELECT * FROM {{fn}}retry_percentile({{#partition}}${{n}}, {{/partition}}fraction);
        RETURN;
    END IF;
    IF (fraction BETWEEN 0 AND 1) IS NOT TRUE THEN
        RAISE EXCEPTION 'fraction is %, but must be between 0 and 1', coalesce(fraction::text, 'NULL')
            USING ERRCODE = 'invalid_parameter_value',
                  HINT = 'It counts from rank 1, in the index''s order: 0.1 is the last row of the top tenth, and 0.5 the median.';
    END IF;
    RETURN QUERY SELECT * FROM {{fn}}range(root, ceil(fraction * pgrank.total(root.entries))::bigint, NULL, 1, false);
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.rank_for({{#arguments given}}{{/arguments}}) RETURNS bigint
{{> public}} AS $body$
{{> find_partition}}
    IF {{> superseded}} THEN
        RETURN {{fn}}retry_rank_for({{#given , }}${{n}}{{/given}});
    END IF;
    {{#given}}probe.{{column}} := ${{n}}; {{/given}}
    RETURN 1 + {{fn}}count_before(root, probe, probe, {{order_terms}}, false);
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.by_value({{#arguments partition}}
    low {{lead_type}}, high {{lead_type}}, max_rows bigint DEFAULT NULL, reverse boolean DEFAULT false
{{/arguments}}) RETURNS SETOF {{schema}}.ranked
{{> public}} ROWS 50 AS $body$
{{> find_partition}}
    IF {{> superseded}} THEN
        RETURN QUERY SELECT * FROM {{fn}}retry_by_value({{#partition}}${{n}}, {{/partition}}low, high, max_rows, reverse);
        RETURN;
    END IF;
    RETURN QUERY
    SELECT r.* FROM {{fn}}between(root, probe, low, high) b, {{fn}}range(root, b.first, b.last, max_rows, reverse) r;
END
$body$;

CREATE OR REPLACE FUNCTION {{schema}}.count_between({{#arguments partition}}
    low {{lead_type}}, high {{lead_type}}
{{/arguments}}) RETURNS bigint
{{> public}} AS $body$
{{> find_partition}}
    IF {{> superseded}} THEN
        RETURN {{fn}}retry_count_between({{#partition}}${{n}}, {{/partition}}low, high);
    END IF;
    RETURN (SELECT greatest(b.last - b.first + 1, 0) FROM {{fn}}between(root, probe, low, high) b);
END
$body$;
