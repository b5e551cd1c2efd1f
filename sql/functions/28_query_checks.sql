-- Judging whether a query depends only on its tables and the time.

-- Refuses the clauses that no index can keep.
CREATE OR REPLACE FUNCTION pgrank.check_clauses(tree text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF tree LIKE '%{ROWMARKCLAUSE %' THEN
        PERFORM pgrank.refuse('feature_not_supported', 'FOR UPDATE and FOR SHARE lock rows, and an index only reads them', 'Leave the locking clause out.');
    ELSIF tree LIKE '%{TABLESAMPLECLAUSE %' THEN
        PERFORM pgrank.refuse('feature_not_supported', 'TABLESAMPLE depends on where the rows are stored', 'Filter on a column, as in WHERE id % 10 = 0.');
    ELSIF tree LIKE '%:varattno -%' THEN
        PERFORM pgrank.refuse('feature_not_supported', 'a system column is not replicated', 'Name the table''s own columns.');
    ELSIF tree ~ '\{SQLVALUEFUNCTION :op (9|\d\d) ' THEN  -- the first nine are times
        PERFORM pgrank.refuse('invalid_object_definition', 'it depends on the session''s user, schema or database',
            'Write the value, or partition by the column that it is compared with.');
    ELSIF pgrank.oids_in(tree, 'consttype|resulttype|funcresulttype') && ARRAY(
            SELECT oid FROM pg_catalog.pg_type WHERE oid < 16384 AND typname ~ '^_?reg(?!config|dictionary)') THEN
        PERFORM pgrank.refuse('invalid_object_definition', 'it looks a table or another object up by name', 'Leave out the cast to regclass or its kin.');
    END IF;
END
$$;

-- Whether one of PostgreSQL's stable functions depends only on the time and on settings that an index pins.
CREATE OR REPLACE FUNCTION pgrank.depends_on_pinned_settings(p pg_proc, session jsonb) RETURNS boolean
LANGUAGE sql STABLE
RETURN p.oid < 16384 AND p.provolatile = 's' AND CASE
    WHEN p.proname IN ('money', 'numeric') THEN session -> 'money_scale' = '2'
    WHEN p.proname IN ('timezone', 'timetz') THEN p.proargtypes::oid[] && '{timestamp, timestamptz}'::regtype[]::oid[]  -- the others look at the date
    WHEN p.proname = 'age' THEN p.proargtypes[0] <> 'xid'::regtype
    ELSE p.proname ~ '^(date|time|timestamp|timestamptz|(date|timestamp|timestamptz|interval)_\w+_(date|timestamp|timestamptz|interval))$'
      OR p.proname ~ '^jsonb?_(?!to_tsvector)'
      OR p.proname IN (
          'now', 'transaction_timestamp', 'statement_timestamp',
          'date_add', 'date_subtract', 'date_part', 'date_trunc', 'extract', 'generate_series', 'in_range', 'make_timestamptz', 'overlaps',
          'to_char', 'to_date', 'to_number', 'to_timestamp', 'to_json', 'to_jsonb', 'array_to_json', 'row_to_json',
          'concat', 'concat_ws', 'format', 'anytextcat', 'textanycat', 'array_to_string', 'quote_literal', 'quote_nullable',
          'convert', 'convert_from', 'convert_to', 'length', 'xml') END;

-- The functions that a parse tree calls, with those that its users' aggregates are made of.
CREATE OR REPLACE FUNCTION pgrank.functions_in(tree text) RETURNS SETOF pg_proc
LANGUAGE sql STABLE AS $$
    SELECT p.* FROM pg_catalog.pg_proc p
    WHERE p.oid = ANY (pgrank.oids_in(tree, 'funcid|opfuncid|aggfnoid|winfnoid') || ARRAY(
        SELECT unnest(ARRAY[a.aggtransfn, a.aggfinalfn, a.aggmtransfn, a.aggminvtransfn, a.aggmfinalfn, a.aggcombinefn])::oid
        FROM pg_catalog.pg_aggregate a WHERE a.aggfnoid::oid = ANY (pgrank.oids_in(tree, 'aggfnoid|winfnoid')) AND a.aggfnoid::oid >= 16384
        UNION ALL
        SELECT o.oprcode::oid  -- a comparison of rows lists only its operators
        FROM regexp_matches(tree, ':opnos \(o ([\d ]+)\)', 'g') m JOIN pg_catalog.pg_operator o ON o.oid = ANY (string_to_array(m[1], ' ')::oid[])))
$$;

-- Refuses an examined query whose answer can change while its tables and the time do not.
CREATE OR REPLACE FUNCTION pgrank.check_functions(source jsonb, examined jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    p pg_proc;
BEGIN
    FOR p IN SELECT * FROM pgrank.functions_in(examined ->> 'tree') ORDER BY oid LOOP
        IF p.provolatile = 'v' THEN
            PERFORM pgrank.refuse_volatile(p);
        ELSIF p.provolatile = 's' AND p.oid >= 16384 THEN
            PERFORM pgrank.refuse('invalid_object_definition', format('%s() is not immutable: it may read settings or other tables', p.proname),
                'If it depends only on its arguments, declare it IMMUTABLE. Otherwise write its body into the query.');
        ELSIF p.provolatile = 's' AND NOT pgrank.depends_on_pinned_settings(p, source -> 'session') THEN
            PERFORM pgrank.refuse('invalid_object_definition', format('%s() is not immutable: it reads the session, a setting or the catalogs', p.proname),
                'Write the value that it gives, or pass it what it would look up, as in to_tsvector(''english'', body).');
        ELSIF p.proname = 'to_char' AND pgrank.strings(examined ->> 'sql', '(?i)TM(mon|day|dy)') <> '{}' THEN
            PERFORM pgrank.refuse('invalid_object_definition', 'to_char() with TM depends on the setting lc_time', 'Leave TM out.');
        ELSIF NOT has_function_privilege(p.oid, 'EXECUTE') THEN
            PERFORM pgrank.refuse('insufficient_privilege', format('role %I may not call %s', current_user, p.oid::regprocedure),
                format('Run GRANT EXECUTE ON ROUTINE %s TO %I.', p.oid::regprocedure, current_user));
        END IF;
    END LOOP;
    -- Such a text becomes a time only when the query runs, and by the server's clock.
    IF examined ->> 'sql' ~* '''\s*(now|today|yesterday|tomorrow)\M[^'']*''::(text|character varying)\)::(date|time)' THEN
        PERFORM pgrank.refuse_clock('a cast of a text such as ''now'' or ''today'' is not immutable, and does not go by the index''s clock');
    END IF;
    PERFORM pgrank.check_default_collation(examined ->> 'tree') WHERE pgrank.foreign_locale(source) IS NOT NULL;
    PERFORM pgrank.check_zones(source -> 'session', examined);
END
$$;

-- How often a parse tree uses an operator that is not PostgreSQL's own.
CREATE OR REPLACE FUNCTION pgrank.user_operators(examined jsonb) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN (SELECT count(*) FROM unnest(pgrank.oids_in(examined ->> 'tree', 'opno')) operator WHERE operator >= 16384);

-- Refuses a query that has lost some of those operators by being printed and read again.
CREATE OR REPLACE FUNCTION pgrank.check_operators(examined jsonb, expected bigint) RETURNS void
LANGUAGE sql AS $$
    SELECT pgrank.refuse('feature_not_supported', 'USING, NULLIF, IS DISTINCT FROM and CASE x WHEN cannot name an extension''s operator',
        'Compare with = or <>, as in JOIN b ON a.x = b.x or CASE WHEN x = y.')
    WHERE pgrank.user_operators(examined) < expected
$$;

-- Refuses a relation of a query, unless it can be followed and may be read. `reader` is the role whose rights
-- a view lends to the query, if that is part of a view.
CREATE OR REPLACE FUNCTION pgrank.check_relation(relation jsonb, used jsonb, reader text, definition jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    name CONSTANT text := relation ->> 'name';
    denied CONSTANT jsonb := relation -> 'denied' -> reader;
BEGIN
    IF relation ->> 'kind' <> 'v' OR (relation -> 'system')::boolean THEN
        PERFORM pgrank.check_table(relation, definition ->> 'capture', (definition -> 'bypass_rls')::boolean);
        IF NOT (relation -> 'schema_usable')::boolean THEN
            PERFORM pgrank.refuse('insufficient_privilege', format('role %s may not use the schema of %s', relation ->> 'role', name),
                format('Run GRANT USAGE ON SCHEMA %I TO %s.', (parse_ident(name))[1], relation ->> 'role'));
        END IF;
    ELSIF relation ->> 'persistence' = 't' THEN
        PERFORM pgrank.refuse('wrong_object_type', format('%s is temporary, so no other session can read it', name), 'Name an ordinary view.');
    END IF;
    IF denied ?| ARRAY(SELECT jsonb_array_elements_text(used))
       OR jsonb_array_length(denied) = (SELECT count(*) FROM jsonb_object_keys(relation -> 'columns')) THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('its owner, role %s, may not read what it uses of %s', reader, name),
            format('Run GRANT SELECT ON %s TO %s.', name, reader));
    END IF;
END
$$;

-- Raises an error of a query's again, saying which query it was and how to fix it.
CREATE OR REPLACE FUNCTION pgrank.refuse_query(what text, condition text, cause text, fix text) RETURNS void
LANGUAGE sql
RETURN pgrank.refuse(condition, format('cannot use %s: %s', what, cause), CASE
    WHEN condition = '42883' THEN 'The function or operator must exist in the target database for these types. A cast may be missing.'
    WHEN fix <> '' THEN fix
    WHEN condition = '42701' THEN 'Give each output column a name of its own with AS.'
    WHEN condition = '42P01' THEN 'Qualify a table with its schema, and put a name that has capitals or spaces in double quotes.'
    WHEN condition = '42704' THEN 'It must exist in the target database as it does on the source.'
    WHEN condition = '42803' THEN 'Add the column to GROUP BY, or put it in one aggregate, such as max().'
    WHEN condition = '42P16' THEN 'A row of no declared type cannot be stored. Use its fields one by one, or cast it to a composite type.'
    WHEN condition = '54001' THEN 'Nest it less deeply.'
    ELSE 'Write it so that it runs on the source as it is.' END);
