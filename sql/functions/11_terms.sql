-- A term is a column with a collation, a direction and a place for NULLs. These functions write
-- orderings and comparisons over lists of terms, in the form that a B-tree can serve wherever one could.

-- The comparison operators of a type's default B-tree class. They are qualified, since under our
-- search_path an extension's type, such as citext, would silently compare as something else.
CREATE OR REPLACE FUNCTION pgrank.operators(type regtype) RETURNS jsonb
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    symbols CONSTANT text[] := '{<, <=, =, >=, >}';  -- in the order of their strategies
    operators jsonb := jsonb_object(symbols, symbols);
    class record;
BEGIN
    FOR class IN
        SELECT c.opcfamily FROM pg_opclass c
        WHERE c.opcdefault AND c.opcintype = type AND c.opcmethod = (SELECT oid FROM pg_am WHERE amname = 'btree')
          AND c.oid >= 16384  -- not PostgreSQL's own
    LOOP
        SELECT operators || coalesce(jsonb_object_agg(symbols[a.amopstrategy], format('OPERATOR(%s.%s)', o.oprnamespace::regnamespace, o.oprname)), '{}')
        INTO operators
        FROM pg_amop a JOIN pg_operator o ON o.oid = a.amopopr
        WHERE (a.amopfamily, a.amoplefttype, a.amoprighttype) = (class.opcfamily, type, type) AND o.oprnamespace <> 'pg_catalog'::regnamespace;
    END LOOP;
    RETURN operators;
END
$$;

-- The term's value in the row called alias, never NULL.
--
-- No index condition matches NULL and values alike, so a nullable column is compared as an array
-- of one element: arrays take NULLs as equal to each other and greater than any value, and the
-- empty array as less. The element is a domain, as an array of arrays would be flattened.
CREATE OR REPLACE FUNCTION pgrank.term_value(term jsonb, alias text, scope jsonb) RETURNS text
LANGUAGE sql STABLE
RETURN '(' || format(
    CASE WHEN NOT (term -> 'nullable')::boolean THEN '%1$s%2$s%4$s'
         WHEN term -> 'descending' = term -> 'nulls_first' THEN 'ARRAY[%1$s%2$s::%3$s._%2$s]'
         ELSE 'array_remove(ARRAY[%1$s%2$s::%3$s._%2$s], NULL)'
    END,
    nullif(alias, '') || '.', term ->> 'column', scope ->> 'schema', term ->> 'cast') || (term ->> 'collate') || ')';

-- "a comes <comparison> b" in the term's direction.
CREATE OR REPLACE FUNCTION pgrank.compare_term(term jsonb, a text, comparison text, b text, scope jsonb) RETURNS text
LANGUAGE sql STABLE
RETURN concat_ws(' ',
    pgrank.term_value(term, a, scope),
    term -> 'operators' ->> CASE WHEN (term -> 'descending')::boolean THEN translate(comparison, '<>', '><') ELSE comparison END,
    pgrank.term_value(term, b, scope));

-- The term as if it were never NULL, for where no index is used and its array would only take time.
CREATE OR REPLACE FUNCTION pgrank.bare_term(term jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN term || jsonb_build_object('nullable', false, 'operators', pgrank.operators((term ->> 'base_type')::regtype));

-- The same as compare_term, in a form that is quicker to evaluate and is no index's condition.
CREATE OR REPLACE FUNCTION pgrank.filter_term(term jsonb, a text, comparison text, b text, scope jsonb) RETURNS text
LANGUAGE sql STABLE
RETURN format(
    CASE WHEN (term -> 'nullable')::boolean THEN 'coalesce(%1$s, num_nulls(%2$s.%5$s) %3$s num_nulls(%4$s.%5$s))' ELSE '%1$s' END,
    pgrank.compare_term(pgrank.bare_term(term), a, comparison, b, scope),
    a, CASE WHEN (term -> 'nulls_first')::boolean THEN translate(comparison, '<>', '><') ELSE comparison END, b, term ->> 'column');

CREATE OR REPLACE FUNCTION pgrank.term_direction(term jsonb, backward boolean) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN (term -> 'descending')::boolean <> backward THEN 'DESC' ELSE 'ASC' END
    || CASE WHEN (term -> 'nulls_first')::boolean <> backward THEN ' NULLS FIRST' ELSE ' NULLS LAST' END;

-- Takes "a.list >= b" apart into a ladder. A row comparison cannot mix directions, so each rung is
-- one range of an index: equal on some terms, unequal on the next. The rung nearest to b comes
-- first, so the rungs in turn walk away from b in order.
CREATE OR REPLACE FUNCTION pgrank.rungs(comparison text, scope jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT jsonb_agg(jsonb_build_object(
               'depth', depth,
               'rung', concat_ws(' AND ', equal_before, unequal),
               'tied', concat_ws(' AND ', equal_before, equal)) ORDER BY depth DESC)
    FROM (
        SELECT depth, equal,
               string_agg(equal, ' AND ') OVER (ORDER BY depth ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS equal_before,
               pgrank.compare_term(term, m[1],
                   CASE WHEN depth = count(*) OVER () THEN m[3] ELSE left(m[3], 1) END, m[4], scope) AS unequal
        FROM regexp_match(comparison, '^(\w+)\.(\w+) ([<>]=?) (\w+)$') m,
             jsonb_array_elements(scope -> m[2]) WITH ORDINALITY t (term, depth),
             pgrank.compare_term(term, m[1], '=', m[4], scope) equal
    ) r);

-- Renders one of these tags:
--
--   e.list                the terms' values in row e
--   e.list AS_ONE         one value, never NULL, that is equal where rows are equal on every term
--   e.list FORWARD        an ORDER BY list or index definition; BACKWARD for its reverse
--   e.list = b            rows e and b are equal on every term
--   e.list < b            e comes before b; likewise <=, >= and >. With one term, an index can serve it.
CREATE OR REPLACE FUNCTION pgrank.render_terms(tag text, scope jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    word text[] := regexp_split_to_array(tag, '[. ]');
    terms jsonb[] := ARRAY(SELECT jsonb_array_elements(scope -> word[2]));
BEGIN
    CASE
    WHEN word[3] IS NULL OR word[3] IN ('FORWARD', 'BACKWARD') THEN
        RETURN array_to_string(ARRAY(
            SELECT pgrank.term_value(term, word[1], scope)
                   || CASE WHEN word[3] IS NULL THEN '' ELSE ' ' || pgrank.term_direction(term, word[3] = 'BACKWARD') END
            FROM unnest(terms) term), ', ');
    WHEN word[3] = 'AS_ONE' THEN
        RETURN '(' || array_to_string(ARRAY(
            SELECT pgrank.term_value(CASE cardinality(terms) WHEN 1 THEN term ELSE pgrank.bare_term(term) END, word[1], scope)
            FROM unnest(terms) term), ', ') || ')';
    WHEN word[3] = '=' THEN
        RETURN (SELECT '(' || coalesce(string_agg(pgrank.compare_term(term, word[1], '=', word[4], scope), ' AND '), 'true') || ')'
                FROM unnest(terms) term);
    WHEN cardinality(terms) = 1 THEN
        RETURN '(' || pgrank.compare_term(terms[1], word[1], word[3], word[4], scope) || ')';
    ELSE  -- the first term that differs decides
        RETURN format('(CASE %s ELSE %s END)',
            (SELECT string_agg(format('WHEN (%s) IS NOT TRUE THEN %s', pgrank.filter_term(term, word[1], '=', word[4], scope),
                                      pgrank.filter_term(term, word[1], word[3], word[4], scope)), ' ' ORDER BY n)
             FROM unnest(trim_array(terms, 1)) WITH ORDINALITY t (term, n)),
            pgrank.filter_term(terms[cardinality(terms)], word[1], word[3], word[4], scope));
    END CASE;
END
$$;
