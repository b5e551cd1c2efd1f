-- What the daemon calls to build or repair an index.

-- Up to max_rows entries in the order of their identity, from after one probe and through another.
-- A NULL leaves that end open.
CREATE OR REPLACE FUNCTION {{schema}}._page(after_text text, through_text text, max_rows bigint)
RETURNS TABLE ({{#columns , }}{{column}} {{type}}{{/columns}})
LANGUAGE plpgsql STABLE {{> steady}} AS $body$
#variable_conflict use_column
DECLARE
    after {{schema}}._probe := after_text::{{schema}}._probe;
    through {{schema}}._probe := through_text::{{schema}}._probe;
BEGIN
    RETURN QUERY
    SELECT {{#columns , }}e.{{column}}{{/columns}}
    FROM ((SELECT e.* FROM {{schema}}._entry e WHERE after_text IS NULL AND e.keyed ORDER BY {{e.identity FORWARD}})
          UNION ALL {{#rungs e.identity > after}}
          (SELECT e.* FROM {{schema}}._entry e WHERE after_text IS NOT NULL AND e.keyed AND {{rung}} ORDER BY {{e.identity FORWARD}})
          {{/rungs}}
          LIMIT max_rows) e
    WHERE through_text IS NULL OR {{e.identity <= through}};
END
$body$;

-- Makes the entries' B-trees. A first build does so last, when sorting is cheaper than inserting.
-- They start as full as updates would leave them, or else the first updates would split every page.
CREATE OR REPLACE FUNCTION {{schema}}._index() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET maintenance_work_mem = '128MB' AS $body$
BEGIN
    IF EXISTS (SELECT FROM pg_index i WHERE i.indrelid = {{entry_table}}::regclass) THEN
        RETURN;
    END IF;
    CREATE UNIQUE INDEX _entry_identity ON {{schema}}._entry ({{#identity , }}{{column}}{{/identity}}) WITH (fillfactor = 70) WHERE keyed;
    {{^key_is_identity}}
    CREATE INDEX _entry_key ON {{schema}}._entry ({{#key , }}{{column}}{{/key}}) WHERE keyed;
    {{/key_is_identity}}
    CREATE INDEX _entry_order ON {{schema}}._entry (
        {{#sort , }}{{#nullable}}{{.term}}{{/nullable}}{{^nullable}}{{column}}{{collate}}{{/nullable}} {{direction}}{{/sort}}
    ) WITH (fillfactor = 70) WHERE ordered;
    {{#any_nullable}}
    -- The index above holds arrays in place of nullable columns. This one serves the view `entries`.
    CREATE INDEX _entry_plain_order ON {{schema}}._entry ({{#sort , }}{{column}}{{collate}} {{direction}}{{/sort}})
    WHERE keyed AND ordered;
    {{/any_nullable}}
END
$body$;

-- Drops the tree, and readies the entries for a comparison. Returns true if there are none.
CREATE OR REPLACE FUNCTION {{schema}}._begin_refill() RETURNS boolean
LANGUAGE plpgsql AS $body$
BEGIN
    PERFORM {{schema}}._uncount();
    IF NOT EXISTS (SELECT FROM {{schema}}._entry) THEN
        RETURN true;
    END IF;
    PERFORM {{schema}}._index();
    RETURN false;
END
$body$;

-- A comparison can lose rows only if the two databases order the keys differently, and never gains any.
CREATE OR REPLACE FUNCTION {{schema}}._end_refill(source_rows bigint) RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
    IF (SELECT count(*) FROM {{schema}}._entry) <> source_rows THEN
        RAISE EXCEPTION 'the side tables do not hold as many rows as the source' USING ERRCODE = 'data_corrupted';
    END IF;
    PERFORM {{schema}}._index();
    PERFORM {{schema}}._settle();
END
$body$;
