{{#groups}}
-- Brings the entries of groups in line with rows that have come and gone. Unless counted, it trusts
-- no counter and looks at every group.
CREATE OR REPLACE FUNCTION {{schema}}._regroup(shifts {{schema}}._shift[], counted boolean) RETURNS void
LANGUAGE plpgsql AS $body$
#variable_conflict use_column
DECLARE
    moves {{schema}}._move[];
BEGIN
    IF counted THEN
        WITH shift AS (SELECT * FROM unnest(shifts)), change AS MATERIALIZED ({{> group_changes}}), {{> write_rows}} INTO moves;
    ELSE
        WITH shift AS ({{> every_shift}}), change AS MATERIALIZED ({{> group_changes}}), {{> write_rows}} INTO moves;
    END IF;
    IF cardinality(moves) > 0 THEN
        PERFORM {{schema}}._count_moves(moves);
    END IF;
END
$body$;
{{/groups}}
