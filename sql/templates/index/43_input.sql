-- What the daemon calls to write source rows.

{{#inputs}}
{{#user_functions}}
-- Reads the daemon's text under the daemon's settings, for a caller that has the user's.
CREATE OR REPLACE FUNCTION {{fn}}read_changes(changes text[]) RETURNS {{own}}change[]
LANGUAGE sql STABLE SET datestyle = 'ISO, YMD' SET intervalstyle = postgres SET lc_monetary = 'C' SET xmloption = content SET array_nulls = on
RETURN changes::{{own}}change[];

CREATE OR REPLACE FUNCTION {{fn}}write_changes(changes text[], counted boolean, OUT moves {{input_move}}[], OUT missing bigint)
LANGUAGE sql {{> as_user}}
    {{> write_changes}};
END;

{{#derives}}
CREATE OR REPLACE FUNCTION {{fn}}sound(v {{table}}) RETURNS boolean
LANGUAGE sql STABLE {{> as_user}}
    {{> sound}};
END;
{{/derives}}
{{/user_functions}}

-- Adds rows to a table that begin_refill() found empty, where there is nothing to look up or to count.
CREATE OR REPLACE FUNCTION {{fn}}load(changes text[]) RETURNS void
LANGUAGE sql {{> writer}} {{#user_functions}}{{> as_user}}{{/user_functions}}{{^user_functions}}AS $body${{/user_functions}}
    WITH new_rows AS (SELECT * FROM {{> changes}})
    {{> insert_rows}};
{{#user_functions}}END{{/user_functions}}{{^user_functions}}$body${{/user_functions}};

-- The COPY that does the same faster, or NULL if something has to be computed for each row, or a domain may call a user's function.
CREATE OR REPLACE FUNCTION {{fn}}copy_statement() RETURNS text
LANGUAGE sql AS $body$
    SELECT CASE WHEN NOT ({{derives}} OR {{user_functions}}) THEN 'COPY ' || {{input_name}} || ' ({{#held , }}{{column}}{{/held}}) FROM STDIN' END;
$body$;
{{/inputs}}

{{#input}}
-- Applies one batch. `so_far` is the number of changes in the transaction, these included. A few are
-- counted at once. More are left to settle(), since a recount may yet turn out to be cheaper.
CREATE OR REPLACE FUNCTION {{fn}}apply(changes text[], so_far bigint) RETURNS void
LANGUAGE plpgsql {{> writer}} AS $body$
#variable_conflict use_column
DECLARE
    few CONSTANT bigint := 1000;
    counted boolean := NOT EXISTS (SELECT FROM {{own}}unsettled u WHERE u.moves IS NULL);
    moves {{input_move}}[];
    missing bigint;
BEGIN
    -- Counting a change costs about as much as recounting an eighth of a page of rows. The moves must fit in one array.
    IF counted AND so_far > few AND (so_far > few + 8 * pg_relation_size({{input_name}}) / 8192
                                     OR (SELECT sum(pg_column_size(u.moves)) FROM {{own}}unsettled u) > 2 ^ 27) THEN
        PERFORM {{fn}}uncount();
        counted := false;
    END IF;

    {{#user_functions}}SELECT * FROM {{fn}}write_changes(changes, counted){{/user_functions}}
    {{^user_functions}}{{> write_changes}}{{/user_functions}}
    INTO moves, missing;

    IF missing > 0 THEN
        RAISE EXCEPTION '% changed rows are not in the side tables', missing USING ERRCODE = 'data_corrupted';
    ELSIF cardinality(moves) > 0 AND so_far > few THEN
        INSERT INTO {{own}}unsettled VALUES (moves);
    ELSIF cardinality(moves) > 0 THEN
        PERFORM {{> pass_on}};
    END IF;
END
$body$;

-- Removes every row. TRUNCATE would wait for readers and empty their snapshots.
CREATE OR REPLACE FUNCTION {{fn}}clear() RETURNS void
LANGUAGE sql AS $body$
    SELECT {{fn}}uncount();
    DELETE FROM {{table}};
$body$;
{{/input}}
