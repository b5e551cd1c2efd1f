-- The columns of a source table, as its description has them, and how the side tables are to hold them.

-- The source database's default collation, if it is not this one's.
CREATE OR REPLACE FUNCTION pgrank.foreign_locale(source jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN nullif(source -> 'locale', (  -- keep in step with source/describe.sql
        SELECT jsonb_build_object(
            'provider', coalesce(d ->> 'datlocprovider', 'c'),
            'name', coalesce(d ->> 'datlocale', d ->> 'daticulocale', d ->> 'datcollate'))
        FROM pg_catalog.pg_database, to_jsonb(pg_database) d
        WHERE datname = current_database()));
END
$$;

CREATE OR REPLACE FUNCTION pgrank.column_names(source jsonb) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN format('The columns of %s are %s.', source ->> 'name',
              (SELECT string_agg(quote_ident(key), ', ' ORDER BY value -> 'number') FROM jsonb_each(source -> 'columns')));

-- The source column that an expression in normal form is, if it is nothing more.
CREATE OR REPLACE FUNCTION pgrank.named_column(source jsonb, sql text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (SELECT name FROM pgrank.parse_name(sql) name WHERE source -> 'columns' ? name AND sql IN (quote_ident(name), '"' || name || '"'));

-- What decides how a type reads a text, and orders it: its labels, its fields or its base.
CREATE OR REPLACE FUNCTION pgrank.make_up(type regtype) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN (
    SELECT ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)
           || ARRAY(SELECT format('%I %s', f.attname, format_type(f.atttypid, f.atttypmod)) FROM pg_attribute f
                    WHERE f.attrelid = t.typrelid AND f.attnum > 0 AND NOT f.attisdropped ORDER BY f.attnum)
           || ARRAY(SELECT format_type(t.typbasetype, t.typtypmod) WHERE t.typtype = 'd')
    FROM pg_type t WHERE t.oid = type);

-- The description of a source column. Refuses one that cannot be read.
CREATE OR REPLACE FUNCTION pgrank.readable_column(source jsonb, name text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    described jsonb := source -> 'columns' -> name;
BEGIN
    IF described IS NULL THEN
        PERFORM pgrank.refuse('undefined_column', format('column "%s" does not exist in %s', name, source ->> 'name'),
            pgrank.column_names(source));
    ELSIF NOT (described -> 'readable')::boolean THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('role %s may not read column "%s" of %s', source ->> 'role', name, source ->> 'name'),
            format('Run GRANT SELECT ON %s TO %s.', source ->> 'name', source ->> 'role'));
    END IF;
    RETURN described;
END
$$;

-- The same for one that the side tables are to hold.
CREATE OR REPLACE FUNCTION pgrank.storable_column(source jsonb, name text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    described jsonb := pgrank.readable_column(source, name);
    other text := (SELECT min(key) FROM jsonb_each(nullif(described -> 'parts', 'null')) WHERE value IS DISTINCT FROM to_jsonb(pgrank.make_up(to_regtype(key))));
BEGIN
    IF to_regtype(described ->> 'base_type') IS NULL OR to_regtype(described ->> 'type') IS NULL THEN
        PERFORM pgrank.refuse('undefined_object', format('type %s of column "%s" does not exist in the target database', described ->> 'type', name),
            'Create it there as it is on the source.');
    ELSIF described ->> 'collation' IS NOT NULL AND to_regcollation(described ->> 'collation') IS NULL THEN
        PERFORM pgrank.refuse('undefined_object', format('collation %s of column "%s" does not exist in the target database', described ->> 'collation', name),
            'Create it there as it is on the source.');
    ELSIF other IS NOT NULL THEN
        PERFORM pgrank.refuse('datatype_mismatch', format('type %s of column "%s" is not the same in the target database as on the source', other, name),
            format('Give it the same labels, fields or base type there, in the same order: %s.', described -> 'parts' -> other));
    END IF;
    RETURN described;
END
$$;

-- Refuses a generated column that no one expression computes.
CREATE OR REPLACE FUNCTION pgrank.check_formula(source jsonb, name text) RETURNS void
LANGUAGE sql AS $$
    SELECT pgrank.refuse('feature_not_supported', format('generated column "%s" has another expression in a partition of %s', name, source ->> 'name'),
        'Give it one expression in all of them, or leave it out.')
    FROM jsonb_array_elements(source -> 'leaves') l WHERE l -> 'generated' -> name -> 'formula' <> source -> 'columns' -> name -> 'generated'
$$;

-- A source column as a column of a layout. The stream leaves a generated one out, so that is computed again.
CREATE OR REPLACE FUNCTION pgrank.plan_column(source jsonb, name text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    described jsonb := pgrank.storable_column(source, name);
    planned jsonb := described - '{number, parts, generated, inputs, equals, indexed, readable}'::text[] || jsonb_build_object(
        'source', name, 'sql', quote_ident(name), 'schemas', pgrank.function_schemas('{}', ARRAY[to_regtype(described ->> 'type')::oid]));
    formula jsonb;
BEGIN
    IF described ->> 'generated' IS NULL THEN
        RETURN planned || '{"role": "held"}';
    END IF;
    PERFORM pgrank.check_formula(source, name);
    formula := pgrank.plan_expression(source, described ->> 'generated');
    RETURN planned || jsonb_build_object(
        'role', 'generated', 'formula', described -> 'generated', 'uses', formula -> 'uses', 'schemas', (planned -> 'schemas') || (formula -> 'schemas'));
END
$$;

-- The column of a layout for a source column or an expression over a source row.
CREATE OR REPLACE FUNCTION pgrank.plan_value(source jsonb, sql text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    name text := pgrank.named_column(source, sql);
BEGIN
    RETURN CASE WHEN name IS NULL THEN pgrank.plan_expression(source, sql) ELSE pgrank.plan_column(source, name) || jsonb_build_object('sql', sql) END;
END
$$;

-- Refuses a column that a B-tree cannot order under the given collation, if any.
CREATE OR REPLACE FUNCTION pgrank.check_orderable(planned jsonb, collation_name text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT NULL::%s%s ORDER BY 1', planned ->> 'base_type', ' COLLATE ' || collation_name);
EXCEPTION
    WHEN undefined_function THEN
        PERFORM pgrank.refuse('datatype_mismatch', format('%s has type %s, which has no order', planned ->> 'sql', planned ->> 'type'),
            'Use a column of a type that ORDER BY accepts.');
    WHEN datatype_mismatch THEN
        PERFORM pgrank.refuse('datatype_mismatch', format('%s has type %s, which takes no collation', planned ->> 'sql', planned ->> 'type'),
            'Leave COLLATE out.');
END
$$;
