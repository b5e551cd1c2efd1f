-- Proving that an expression is never NULL, which makes for a faster index and spares a warning.

-- Whether a function is known to give no NULL unless an argument is NULL.
CREATE OR REPLACE FUNCTION pgrank.gives_no_null(function oid) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    p pg_proc := (SELECT f FROM pg_proc f WHERE f.oid = function);
BEGIN
    IF function >= 16384  -- not PostgreSQL's own
       OR p.prorettype IN ('time'::regtype, 'timetz'::regtype)  -- infinity has no time of day
       OR EXISTS (SELECT FROM pg_type t WHERE t.oid = ANY (p.proargtypes) AND t.typcategory NOT IN ('B', 'D', 'N', 'S', 'T')) THEN
        RETURN false;
    END IF;
    RETURN p.proname IN ('abs', 'round', 'trunc', 'floor', 'ceil', 'mod', 'div', 'power', 'log', 'length', 'lower', 'upper', 'left', 'right',
                         'substr', 'btrim', 'ltrim', 'rtrim', 'lpad', 'rpad', 'repeat', 'replace', 'split_part', 'date_trunc', 'timezone')
        OR function IN (SELECT oprcode::oid FROM pg_operator WHERE oprleft IN (0, p.proargtypes[0]) UNION ALL SELECT castfunc FROM pg_cast);
END
$$;

-- False only if the first value that a query selects is sure not to be NULL. `required` has the numbers
-- of the columns that are never NULL.
--
-- The tree is read once. Each node is judged at its closing brace, from the verdicts on its children.
CREATE OR REPLACE FUNCTION pgrank.can_give_null(tree text, required smallint[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- Each function is looked up once, since a list can have the same cast on thousands of items.
    trusted CONSTANT oid[] := ARRAY(
        SELECT f FROM unnest(ARRAY(SELECT DISTINCT unnest(pgrank.oids_in(tree, 'funcid|opfuncid')))) f WHERE pgrank.gives_no_null(f));
    open_nodes text[];     -- each with its fields, as far as its first child
    first_child integer[]; -- for each of those, where the verdicts on its children start
    depth integer := 0;
    verdicts boolean[];
    judged integer := 0;
    piece text;
    node text;
    children boolean[];
    verdict boolean;
BEGIN
    -- A brace in a name has a backslash before it.
    tree := replace(replace(replace(split_part(tree, ' :targetList (', 2), '\\', ''), '\{', ''), '\}', '');
    FOREACH piece IN ARRAY (string_to_array(tree, '{'))[2:] LOOP
        depth := depth + 1;
        open_nodes[depth] := split_part(piece, '}', 1);
        first_child[depth] := judged + 1;
        FOR closing IN 2..cardinality(string_to_array(piece, '}')) LOOP
            node := open_nodes[depth];
            children := verdicts[first_child[depth]:judged];
            CASE split_part(node, ' ', 1)  -- PostgreSQL 14 has shorter names for five of them
            WHEN 'VAR' THEN
                verdict := substring(node FROM ':varattno (\d+)')::smallint <> ALL (required);
            WHEN 'CONST' THEN
                verdict := strpos(node, ':constisnull false') = 0;
            WHEN 'NULLTEST', 'BOOLEANTEST' THEN
                verdict := false;
            WHEN 'DISTINCTEXPR' THEN  -- NULL only if its = gives NULL for two values, which none of PostgreSQL's own does
                verdict := substring(node FROM ':opfuncid (\d+)')::oid >= 16384;
            WHEN 'COALESCEEXPR', 'COALESCE', 'MINMAXEXPR', 'MINMAX' THEN
                verdict := true = ALL (children);
            WHEN 'CASEWHEN', 'WHEN' THEN  -- its condition, then its result
                verdict := children[2];
            WHEN 'TARGETENTRY', 'CASEEXPR', 'CASE', 'BOOLEXPR', 'RELABELTYPE', 'COLLATEEXPR', 'COLLATE', 'COERCETODOMAIN' THEN
                verdict := true = ANY (children);
            WHEN 'OPEXPR', 'FUNCEXPR' THEN
                verdict := true = ANY (children) OR NOT trusted @> ARRAY[substring(node FROM 'funcid (\d+)')::oid];
            ELSE
                verdict := true;
            END CASE;
            judged := first_child[depth];
            verdicts[judged] := coalesce(verdict, true);
            depth := depth - 1;
            IF depth = 0 THEN
                RETURN verdicts[1];
            END IF;
        END LOOP;
    END LOOP;
    RETURN true;
END
$$;
