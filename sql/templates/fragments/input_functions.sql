-- The functions that write the table in scope and are the same for any input.
-- Needs in scope: columns, computed, derived, derives, feeds_groups, generated, held, identity, input_move, own, polled, search_path, sort, table, user_functions, user_settings, watched, where
-- Needs in SQL: nothing
{{#user_functions}}
-- Reads the daemon's text under the daemon's settings, for a caller that has the user's.
CREATE OR REPLACE FUNCTION {{own}}read_changes(changes text[]) RETURNS {{own}}change[]
LANGUAGE sql STABLE SET datestyle = 'ISO, YMD' SET intervalstyle = postgres SET lc_monetary = 'C' SET xmloption = content SET array_nulls = on
RETURN changes::{{own}}change[];

CREATE OR REPLACE FUNCTION {{own}}write_changes(changes text[], counted boolean, OUT moves {{input_move}}[], OUT missing bigint)
LANGUAGE sql {{> as_user}}
    {{> write_changes}};
END;

{{#derives}}
CREATE OR REPLACE FUNCTION {{own}}sound(v {{table}}) RETURNS boolean
LANGUAGE sql STABLE {{> as_user}}
    {{> sound}};
END;
{{/derives}}
{{/user_functions}}

-- Adds rows to a table that _begin_refill found empty, where there is nothing to look up or to count.
CREATE OR REPLACE FUNCTION {{own}}load(changes text[]) RETURNS void
LANGUAGE sql {{> writer}} {{#user_functions}}{{> as_user}}{{/user_functions}}{{^user_functions}}AS $body${{/user_functions}}
    WITH new_rows AS (SELECT * FROM {{> changes}})
    {{> insert_rows}};
{{#user_functions}}END{{/user_functions}}{{^user_functions}}$body${{/user_functions}};
