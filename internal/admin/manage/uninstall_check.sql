-- Fails as pgrank.uninstall would once the indexes are gone, without locking their objects. It is sent
-- as a statement, since uninstalling does not upgrade the installed functions.
DO $$
DECLARE
    index_names CONSTANT text[] := ARRAY(SELECT s.name FROM pgrank.status s WHERE s.kind = 'index');
    owner CONSTANT regrole := (SELECT n.nspowner FROM pg_namespace n WHERE n.nspname = 'pgrank');
    dependents text;
BEGIN
    IF NOT pg_has_role(owner, 'USAGE') THEN
        PERFORM pgrank.refuse('insufficient_privilege', 'only its owner may drop the schema pgrank', format('Connect to the target as %s.', owner));
    END IF;

    SELECT string_agg(DISTINCT pg_describe_object(d.classid, d.objid, 0), '; ') INTO dependents
    FROM pg_depend d, pg_identify_object(d.refclassid, d.refobjid, 0) ours, pg_identify_object(d.classid, d.objid, 0) theirs
    WHERE d.deptype = 'n' AND d.objid >= 16384 AND (
        ours.schema = 'pgrank' AND theirs.identity !~ '(^| )pgrank\.' AND NOT EXISTS (
            -- A view's rule, a trigger or a default has no schema, but its address starts with its table's.
            SELECT FROM unnest(index_names) name, pg_identify_object_as_address(d.classid, d.objid, 0) address
            WHERE coalesce(theirs.schema = quote_ident(name), address.object_names[1] = name AND cardinality(address.object_names) > 2))
        OR (ours.type, ours.identity) = ('schema', 'pgrank') AND d.classid <> 'pg_proc'::regclass
           AND (theirs.type, theirs.identity) <> ('extension', 'pgrank')
           AND theirs.identity NOT IN (SELECT o.identity FROM pgrank.objects('pgrank') o));
    IF dependents IS NOT NULL THEN
        PERFORM pgrank.refuse('dependent_objects_still_exist', 'other objects depend on the schema pgrank: ' || dependents, 'Drop them or move them first.');
    END IF;
END
$$
