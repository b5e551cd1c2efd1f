-- What the daemon calls to build or repair an index.

-- Makes the entries' B-trees. A first build does so last, when sorting is cheaper than inserting.
-- They start as full as updates would leave them, or else the first updates would split every page.
CREATE OR REPLACE FUNCTION {{own}}index() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET maintenance_work_mem = '128MB' AS $body$
BEGIN
    IF EXISTS (SELECT FROM pg_index i WHERE i.indrelid = {{input_name}}::regclass) THEN
        RETURN;
    END IF;
    CREATE UNIQUE INDEX {{prefix}}input_identity ON {{input_table}} ({{#identity , }}{{column}}{{/identity}}) WITH (fillfactor = 70) WHERE keyed;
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

-- Readies the entries for a comparison. Returns true if there are none, and the tree is to be counted last.
CREATE OR REPLACE FUNCTION {{own}}begin_refill() RETURNS boolean
LANGUAGE plpgsql AS $body$
BEGIN
    IF EXISTS (SELECT FROM {{input_table}}) THEN
        BEGIN
            PERFORM {{own}}index();
            RETURN false;
        EXCEPTION WHEN program_limit_exceeded THEN
            -- An unfinished first build has kept a row that is too long. Start again with the B-trees in
            -- place, so that they refuse such a row as it comes. CREATE INDEX would still read deleted rows.
            TRUNCATE {{input_table}};
            PERFORM {{own}}index();
        END;
    END IF;
    PERFORM {{own}}uncount();
    RETURN true;
END
$body$;

-- A comparison reads the rows through a B-tree, and misses any that a damaged one has lost.
CREATE OR REPLACE FUNCTION {{own}}end_refill(source_rows bigint) RETURNS void
LANGUAGE plpgsql AS $body$
BEGIN
    IF (SELECT count(*) FROM {{input_table}}) <> source_rows THEN
        RAISE EXCEPTION 'the side tables do not hold as many rows as the source' USING ERRCODE = 'data_corrupted';
    END IF;
    PERFORM {{own}}index();
    PERFORM {{own}}settle();
END
$body$;
