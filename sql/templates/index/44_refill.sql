-- What the daemon calls to build or repair an index.

-- Up to max_rows source rows in the order of their identity, from after one and through another.
-- A NULL leaves that end open.
CREATE OR REPLACE FUNCTION {{schema}}._page(after_text text, through_text text, max_rows bigint)
RETURNS TABLE ({{#held , }}{{column}} {{type}}{{/held}})
LANGUAGE plpgsql STABLE {{> steady}} AS $body$
#variable_conflict use_column
DECLARE
    after {{schema}}._identity := after_text::{{schema}}._identity;
    through {{schema}}._identity := through_text::{{schema}}._identity;
BEGIN
    RETURN QUERY
    SELECT {{#held , }}e.{{column}}{{/held}}
    FROM ((SELECT e.* FROM {{input_table}} e WHERE after_text IS NULL AND e.keyed ORDER BY {{e.identity FORWARD}})
          UNION ALL {{#rungs e.identity > after}}
          (SELECT e.* FROM {{input_table}} e WHERE after_text IS NOT NULL AND e.keyed AND {{rung}} ORDER BY {{e.identity FORWARD}})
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
    IF EXISTS (SELECT FROM pg_index i WHERE i.indrelid = {{input_name}}::regclass) THEN
        RETURN;
    END IF;
    CREATE UNIQUE INDEX _input_identity ON {{input_table}} ({{#identity , }}{{column}}{{/identity}}) WITH (fillfactor = 70) WHERE keyed;
    {{#grouped}}
    CREATE INDEX _input_group ON {{input_table}} ({{#key}}{{> index_column}}, {{/key}}{{#identity , }}{{column}}{{/identity}}) WHERE ordered;
    {{#sought_columns}}
    CREATE INDEX _input_{{sought}} ON {{input_table}} (
        {{#key}}{{> index_column}}, {{/key}}{{sought}}, {{#identity , }}{{column}}{{/identity}}) WHERE ordered;
    {{/sought_columns}}
    {{/grouped}}
    {{^key_is_identity}}
    CREATE {{#grouped}}UNIQUE{{/grouped}} INDEX _entry_key ON {{schema}}._entry ({{#key , }}{{> index_column}}{{/key}}) WHERE keyed;
    {{/key_is_identity}}
    CREATE INDEX _entry_order ON {{schema}}._entry ({{#sort , }}{{> index_column}}{{/sort}}) WITH (fillfactor = 70) WHERE ordered;

    -- Those hold arrays in place of nullable columns. These serve the views.
    {{#key_nullable}}
    CREATE INDEX _entry_plain_key ON {{schema}}._entry ({{#key , }}{{column}}{{/key}}) WHERE keyed AND ordered;
    {{/key_nullable}}
    {{#any_nullable}}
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
    IF NOT EXISTS (SELECT FROM {{input_table}}) THEN
        RETURN true;
    END IF;
    PERFORM {{schema}}._index();
    RETURN false;
END
$body$;

-- A comparison can lose rows only if the two databases order the keys differently, and never gains any.
CREATE OR REPLACE FUNCTION {{schema}}._end_refill(source_rows bigint) RETURNS void
LANGUAGE plpgsql AS $body$
#variable_conflict use_column
BEGIN
    IF (SELECT count(*) FROM {{input_table}}) <> source_rows THEN
        RAISE EXCEPTION 'the side tables do not hold as many rows as the source' USING ERRCODE = 'data_corrupted';
    END IF;
    {{#derives}}
    -- A comparison sees only the held columns.
    UPDATE {{input_table}} e SET {{#derived}}{{column}} = d.{{column}}, {{/derived}}ordered = d.ordered
    FROM ({{> misderived}}) d WHERE e.ctid = d.tid;
    {{/derives}}
    PERFORM {{schema}}._index();
    PERFORM {{schema}}._settle();
END
$body$;
