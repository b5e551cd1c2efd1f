-- Judging a source table from its description (see source/describe.sql), which may come from another server.

CREATE OR REPLACE FUNCTION pgrank.refuse_missing_table(name text) RETURNS void
LANGUAGE sql
RETURN pgrank.refuse('undefined_table', format('table %s does not exist on the source', name),
    'Qualify it with its schema, and put a name that has capitals or spaces in double quotes.');

-- A table's name as typed, once it is known to be one that to_regclass can read.
CREATE OR REPLACE FUNCTION pgrank.table_name(typed text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM parse_ident(typed);
    RETURN typed;
EXCEPTION WHEN invalid_parameter_value THEN
    PERFORM pgrank.refuse_missing_table(typed);
END
$$;

-- The columns that a table is keyed by.
CREATE OR REPLACE FUNCTION pgrank.table_key(source jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN coalesce(nullif(source -> 'primary_key', 'null'), source -> 'identity_index');

-- The columns that a capture names a row by.
CREATE OR REPLACE FUNCTION pgrank.table_identity(source jsonb, capture text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN capture <> 'wal' THEN pgrank.table_key(source)
            ELSE CASE source ->> 'replica_identity' WHEN 'i' THEN source -> 'identity_index' WHEN 'n' THEN 'null' ELSE source -> 'primary_key' END END;

-- Refuses a table that cannot be followed, or that following would harm.
CREATE OR REPLACE FUNCTION pgrank.check_table(source jsonb, capture text, bypass_rls boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    name text := source ->> 'name';
    streamed boolean := capture = 'wal';
    identity jsonb := pgrank.table_identity(source, capture);
    generated text;
BEGIN
    IF source ->> 'kind' = 'p' THEN
        PERFORM pgrank.refuse('feature_not_supported', format('%s is a partitioned table, which is not supported', name),
            'Index one of its partitions, or an ordinary table.');
    ELSIF source ->> 'kind' <> 'r' OR (source -> 'system')::boolean THEN
        PERFORM pgrank.refuse('wrong_object_type',
            format('%s is %s, so its changes cannot be followed', name, CASE source ->> 'kind'
                WHEN 'v' THEN 'a view' WHEN 'm' THEN 'a materialized view' WHEN 'f' THEN 'a foreign table'
                WHEN 'r' THEN 'a system table' ELSE 'not a table' END),
            'Index the table that holds the rows.');
    ELSIF source ->> 'persistence' = 't' THEN
        PERFORM pgrank.refuse('wrong_object_type', format('%s is temporary, so no other session can read it', name), 'Index an ordinary table.');
    ELSIF streamed AND source ->> 'persistence' = 'u' THEN
        PERFORM pgrank.refuse('wrong_object_type', format('%s is unlogged, so its changes are not in the WAL', name),
            format('Run ALTER TABLE %s SET LOGGED, or use --capture xmin.', name));
    ELSIF (source -> 'has_children')::boolean THEN
        PERFORM pgrank.refuse('wrong_object_type', format('%s is inherited by other tables, whose rows it shows but whose keys may clash', name),
            'Index a table that has no children.');
    ELSIF source -> 'primary_key' = 'null' AND identity = 'null' THEN
        PERFORM pgrank.refuse('invalid_table_definition', format('%s has no primary key, so its rows cannot be told apart', name),
            format('Run ALTER TABLE %s ADD PRIMARY KEY (...).', name));
    ELSIF streamed AND source -> 'deferrable' = 'true' THEN
        PERFORM pgrank.refuse('invalid_table_definition', format('the primary key of %s is deferrable, so it cannot identify a changed row', name),
            'Make the primary key NOT DEFERRABLE.');
    ELSIF identity = 'null' THEN
        PERFORM pgrank.refuse('invalid_table_definition', format('%s has no replica identity, so publishing it would make its updates fail', name),
            format('Run ALTER TABLE %s REPLICA IDENTITY DEFAULT.', name));
    ELSIF streamed AND NOT (source -> 'owned')::boolean THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('role %s does not own %s, so it cannot publish it', source ->> 'role', name),
            format('Run GRANT %s TO %s, or connect as the owner.', source ->> 'owner', source ->> 'role'));
    ELSIF NOT streamed AND NOT (source -> 'readable')::boolean THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('role %s may not read all of %s, and a poll needs its system columns', source ->> 'role', name),
            format('Run GRANT SELECT ON %s TO %s.', name, source ->> 'role'));
    ELSIF (source -> 'row_security')::boolean AND NOT bypass_rls THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('%s has row security, which an index does not apply', name),
            'Pass --bypass-rls if every reader of the index may see every row.');
    ELSIF (source -> 'rows_hidden')::boolean THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('row security hides rows of %s from role %s', name, source ->> 'role'),
            format('Run ALTER ROLE %s BYPASSRLS.', source ->> 'role'));
    END IF;

    SELECT key INTO generated FROM jsonb_each(source -> 'columns') WHERE value ->> 'generated' IS NOT NULL AND identity ? key;
    IF FOUND THEN
        PERFORM pgrank.refuse('invalid_table_definition',
            format('the replica identity of %s includes generated column "%s", so a delete would arrive without its key', name, generated),
            'Use a primary key or replica identity of ordinary columns.');
    END IF;
END
$$;

-- The source database's default collation, if it is not this one's.
CREATE OR REPLACE FUNCTION pgrank.foreign_locale(source jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN nullif(source -> 'locale', pgrank.describe('pgrank.templates'::regclass) -> 'locale');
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

-- The description of a source column. Refuses one that the side tables cannot hold.
CREATE OR REPLACE FUNCTION pgrank.storable_column(source jsonb, name text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    described jsonb := source -> 'columns' -> name;
    base regtype;
BEGIN
    IF described IS NULL THEN
        PERFORM pgrank.refuse('undefined_column', format('column "%s" does not exist in %s', name, source ->> 'name'),
            pgrank.column_names(source));
    ELSIF NOT (described -> 'readable')::boolean THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('role %s may not read column "%s" of %s', source ->> 'role', name, source ->> 'name'),
            format('Run GRANT SELECT ON %s TO %s.', source ->> 'name', source ->> 'role'));
    END IF;

    base := to_regtype(described ->> 'base_type');
    IF base IS NULL OR to_regtype(described ->> 'type') IS NULL THEN
        PERFORM pgrank.refuse('undefined_object', format('type %s of column "%s" does not exist in the target database', described ->> 'type', name),
            'Create it there as it is on the source.');
    ELSIF described ->> 'collation' IS NOT NULL AND to_regcollation(described ->> 'collation') IS NULL THEN
        PERFORM pgrank.refuse('undefined_object', format('collation %s of column "%s" does not exist in the target database', described ->> 'collation', name),
            'Create it there as it is on the source.');
    ELSIF described -> 'labels' <> (SELECT coalesce(jsonb_agg(enumlabel ORDER BY enumsortorder), 'null') FROM pg_enum WHERE enumtypid = base) THEN
        PERFORM pgrank.refuse('datatype_mismatch', format('enum %s has other labels in the target database than on the source', base),
            'Give it the same labels in the same order.');
    END IF;
    RETURN described;
END
$$;

-- A source column as a column of a layout. The stream leaves a generated one out, so that is computed again.
CREATE OR REPLACE FUNCTION pgrank.plan_column(source jsonb, name text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    described jsonb := pgrank.storable_column(source, name);
    planned jsonb := described - '{number, labels, generated, indexed, readable}'::text[] || jsonb_build_object('source', name, 'sql', quote_ident(name));
BEGIN
    IF described ->> 'generated' IS NULL THEN
        RETURN planned || '{"role": "held"}';
    END IF;
    RETURN planned || jsonb_build_object(
        'role', 'generated', 'formula', described -> 'generated', 'uses', pgrank.plan_expression(source, described ->> 'generated') -> 'uses');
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
