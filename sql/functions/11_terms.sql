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
         WHEN term -> 'descending' = term -> 'nulls_first' THEN 'ARRAY[%1$s%2$s::%3$s%2$s]'
         ELSE 'array_remove(ARRAY[%1$s%2$s::%3$s%2$s], NULL)'
    END,
    nullif(alias, '') || '.', term ->> 'column', scope ->> 'own', term ->> 'cast') || (term ->> 'collate') || ')';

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
RETURN CASE WHEN NOT (term -> 'nullable')::boolean THEN term
            ELSE term || jsonb_build_object('nullable', false, 'operators', pgrank.operators((term ->> 'base_type')::regtype)) END;

-- The same as compare_term, in a form that is quicker to evaluate and is no index's condition.
CREATE OR REPLACE FUNCTION pgrank.filter_term(term jsonb, a text, comparison text, b text, scope jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    bare CONSTANT jsonb := pgrank.bare_term(term);
BEGIN
    RETURN format(
        CASE WHEN (term -> 'nullable')::boolean THEN 'coalesce(%1$s, num_nulls(%2$s.%5$s) %3$s num_nulls(%4$s.%5$s))' ELSE '%1$s' END,
        pgrank.compare_term(bare, a, comparison, b, scope),
        a, CASE WHEN (term -> 'nulls_first')::boolean THEN translate(comparison, '<>', '><') ELSE comparison END, b, term ->> 'column');
END
$$;

CREATE OR REPLACE FUNCTION pgrank.term_direction(term jsonb, backward boolean) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN (term -> 'descending')::boolean <> backward THEN 'DESC' ELSE 'ASC' END
    || CASE WHEN (term -> 'nulls_first')::boolean <> backward THEN ' NULLS FIRST' ELSE ' NULLS LAST' END;

-- Takes "a.list >= b" apart into a ladder. A row comparison cannot mix directions, so each rung is
-- one range of an index: equal on some terms, unequal on the next. The rung nearest to b comes
-- first, so the rungs in turn walk away from b in order.
CREATE OR REPLACE FUNCTION pgrank.rungs(comparison text, scope jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    word CONSTANT text[] := string_to_array(replace(comparison, '.', ' '), ' ');
    terms CONSTANT jsonb := scope -> word[2];
    rungs jsonb;
    term jsonb;
    sign text;
    tied text;  -- the rows are equal on the terms so far
    rung text;
BEGIN
    FOR depth IN 1..jsonb_array_length(terms) LOOP
        term := terms -> (depth - 1);
        sign := CASE WHEN depth = jsonb_array_length(terms) THEN word[3] ELSE left(word[3], 1) END;
        rung := concat_ws(' AND ', tied, pgrank.compare_term(term, word[1], sign, word[4], scope));
        tied := concat_ws(' AND ', tied, pgrank.compare_term(term, word[1], '=', word[4], scope));
        rungs := jsonb_build_array(jsonb_build_object('depth', depth, 'rung', rung, 'tied', tied)) || coalesce(rungs, '[]');
    END LOOP;
    RETURN rungs;
END
$$;

-- Renders one of these tags:
--
--   e.list                the terms' values in row e
--   e.list AS_ONE         one value, never NULL, that is equal where rows are equal on every term
--   e.list FORWARD        an ORDER BY list or index definition; BACKWARD for its reverse
--   e.list = b            rows e and b are equal on every term
--   e.list < b            e comes before b; likewise <=, >= and >. With one term, an index can serve it.
--
-- This runs hundreds of times for an index, so it has only expressions, which cost far less than queries.
CREATE OR REPLACE FUNCTION pgrank.render_terms(tag text, scope jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    word CONSTANT text[] := string_to_array(replace(tag, '.', ' '), ' ');
    a CONSTANT text := word[1];
    terms CONSTANT jsonb := scope -> word[2];
    form CONSTANT text := coalesce(word[3], '');
    b CONSTANT text := word[4];
    size CONSTANT integer := jsonb_array_length(terms);
    parts text[] := '{}';
    term jsonb;
BEGIN
    FOR i IN 1..size LOOP
        term := terms -> (i - 1);
        IF form = '' OR form = 'AS_ONE' THEN
            IF form = 'AS_ONE' AND size > 1 THEN
                term := pgrank.bare_term(term);
            END IF;
            parts[i] := pgrank.term_value(term, a, scope);
        ELSIF form IN ('FORWARD', 'BACKWARD') THEN
            parts[i] := pgrank.term_value(term, a, scope) || ' ' || pgrank.term_direction(term, form = 'BACKWARD');
        ELSIF form NOT IN ('=', '<', '<=', '>=', '>') OR b IS NULL THEN
            RETURN NULL;
        ELSIF form = '=' OR size = 1 THEN
            parts[i] := pgrank.compare_term(term, a, form, b, scope);
        ELSIF i < size THEN  -- the first term that differs decides
            parts[i] := format('WHEN (%s) IS NOT TRUE THEN %s', pgrank.filter_term(term, a, '=', b, scope), pgrank.filter_term(term, a, form, b, scope));
        ELSE
            parts[i] := 'ELSE ' || pgrank.filter_term(term, a, form, b, scope);
        END IF;
    END LOOP;
    RETURN CASE WHEN form IN ('', 'FORWARD', 'BACKWARD') THEN array_to_string(parts, ', ')
                WHEN form = 'AS_ONE' THEN '(' || array_to_string(parts, ', ') || ')'
                WHEN form = '=' AND size = 0 THEN '(true)'
                WHEN form = '=' OR size = 1 THEN '(' || array_to_string(parts, ' AND ') || ')'
                ELSE '(CASE ' || array_to_string(parts, ' ') || ' END)' END;
END
$$;
