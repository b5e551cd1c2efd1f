-- What the daemon calls to build or repair an index.

-- Makes the entries' B-trees. A first build does so last, when sorting is cheaper than inserting.
-- They start as full as updates would leave them, or else the first updates would split every page.
CREATE OR REPLACE FUNCTION {{fn}}index() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET maintenance_work_mem = '128MB' AS $body$
BEGIN
    IF EXISTS (SELECT FROM pg_index i WHERE i.indrelid = {{input_name}}::regclass) THEN
        RETURN;
    END IF;
    {{#input}}{{> index_input}}{{/input}}
    {{#grouped}}
    CREATE INDEX {{prefix}}input_group ON {{input_table}} ({{#key}}{{> index_column}}, {{/key}}{{#identity , }}{{column}}{{/identity}}) WHERE ordered;
    {{#sought_columns}}
    CREATE INDEX {{prefix}}input_{{sought}} ON {{input_table}} (
        {{#key}}{{> index_column}}, {{/key}}{{sought}}, {{#identity , }}{{column}}{{/identity}}) WHERE ordered;
    {{/sought_columns}}
    {{/grouped}}
    {{^key_is_identity}}
    CREATE {{#grouped}}UNIQUE{{/grouped}} INDEX {{prefix}}entry_key ON {{own}}entry ({{#key , }}{{> index_column}}{{/key}}) WHERE keyed;
    {{/key_is_identity}}
    CREATE INDEX {{prefix}}entry_order ON {{own}}entry ({{#sort , }}{{> index_column}}{{/sort}}) {{including}}
    WITH (fillfactor = 70) WHERE ordered;

    -- Those hold arrays in place of nullable columns. These serve the views.
    {{#key_nullable}}
    CREATE INDEX {{prefix}}entry_plain_key ON {{own}}entry ({{#key , }}{{column}}{{/key}}) WHERE keyed AND ordered;
    {{/key_nullable}}
    {{#any_nullable}}
    CREATE INDEX {{prefix}}entry_plain_order ON {{own}}entry ({{#sort , }}{{column}}{{collate}} {{direction}}{{/sort}})
    WHERE keyed AND ordered;
    {{/any_nullable}}
END
$body$;

{{#input}}
-- Readies the entries for a comparison. Returns true if there are none, and the tree is to be counted last.
CREATE OR REPLACE FUNCTION {{fn}}begin_refill() RETURNS boolean
LANGUAGE plpgsql AS $body$
BEGIN
    IF EXISTS (SELECT FROM {{input_table}}) THEN
        {{> index_rows_kept}}
    END IF;
    IF EXISTS (SELECT FROM {{input_table}}) THEN
        RETURN false;
    END IF;
    PERFORM {{fn}}uncount();
    RETURN true;
END
$body$;

CREATE OR REPLACE FUNCTION {{fn}}end_refill(source_rows bigint) RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
    {{> check_rows}}
    PERFORM {{fn}}index();
    PERFORM {{fn}}settle();
END
$body$;
{{/input}}
