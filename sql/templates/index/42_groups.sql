{{#groups}}
{{#user_functions}}
CREATE OR REPLACE FUNCTION {{fn}}write_shifted_groups(shifts {{own}}shift[], counted boolean) RETURNS {{own}}move[]
LANGUAGE sql {{> as_user}}
    {{> write_shifted_groups}};
END;

CREATE OR REPLACE FUNCTION {{fn}}write_all_groups(counted boolean) RETURNS {{own}}move[]
LANGUAGE sql {{> as_user}}
    {{> write_all_groups}};
END;
{{/user_functions}}

-- Brings the entries of groups in line with rows that have come and gone. Unless counted, it trusts
-- no counter and looks at every group.
CREATE OR REPLACE FUNCTION {{fn}}regroup(shifts {{own}}shift[], counted boolean) RETURNS void
LANGUAGE plpgsql AS $body$
#variable_conflict use_column
DECLARE
    moves {{own}}move[];
BEGIN
    IF counted THEN
        {{#user_functions}}SELECT {{fn}}write_shifted_groups(shifts, counted){{/user_functions}}
        {{^user_functions}}{{> write_shifted_groups}}{{/user_functions}}
        INTO moves;
    ELSE
        {{#user_functions}}SELECT {{fn}}write_all_groups(counted){{/user_functions}}
        {{^user_functions}}{{> write_all_groups}}{{/user_functions}}
        INTO moves;
    END IF;
    IF cardinality(moves) > 0 THEN
        PERFORM {{fn}}count_moves(moves);
    END IF;
END
$body$;
{{/groups}}
