-- Drops every index and the schema pgrank. Nothing of the user's goes with them: an object that
-- depends on one of ours is an error. A rehearsal finds that out and changes nothing.
--
-- It holds the locks of every index at once, so "replicator uninstall" drops those one by one first. That
-- command has the same check of dependents, in uninstall_check.sql.
CREATE OR REPLACE FUNCTION pgrank.uninstall(rehearse boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    dependents text;
BEGIN
    PERFORM pgrank.drop_index(name) FROM unnest(ARRAY(SELECT s.name FROM pgrank.status s WHERE s.kind = 'index')) name;

    SELECT string_agg(DISTINCT pg_describe_object(d.classid, d.objid, 0), '; ') INTO dependents
    FROM pg_depend d, pg_identify_object(d.refclassid, d.refobjid, 0) ours, pg_identify_object(d.classid, d.objid, 0) theirs
    WHERE d.deptype = 'n' AND d.objid >= 16384 AND (
        ours.schema = 'pgrank' AND theirs.identity !~ '(^| )pgrank\.'
        OR (ours.type, ours.identity) = ('schema', 'pgrank') AND d.classid <> 'pg_proc'::regclass
           AND (theirs.type, theirs.identity) <> ('extension', 'pgrank')
           AND theirs.identity NOT IN (SELECT o.identity FROM pgrank.objects('pgrank') o));
    IF dependents IS NOT NULL THEN
        PERFORM pgrank.refuse('dependent_objects_still_exist', 'other objects depend on the schema pgrank: ' || dependents, 'Drop them or move them first.');
    END IF;
    DROP SCHEMA pgrank CASCADE;  -- and with it the extension, if it is one

    IF rehearse THEN
        RAISE SQLSTATE 'PR000';
    END IF;
EXCEPTION WHEN SQLSTATE 'PR000' THEN
    NULL;
END
$$;
