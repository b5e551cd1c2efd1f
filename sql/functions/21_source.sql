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

-- The columns that a capture names a row by. A partitioned table's own replica identity has no effect.
CREATE OR REPLACE FUNCTION pgrank.table_identity(source jsonb, capture text) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN capture <> 'wal' OR source ->> 'kind' = 'p' THEN pgrank.table_key(source)
            ELSE CASE source ->> 'replica_identity' WHEN 'i' THEN source -> 'identity_index' WHEN 'n' THEN 'null' ELSE source -> 'primary_key' END END;

-- Refuses a table that cannot be followed, or that following would harm.
CREATE OR REPLACE FUNCTION pgrank.check_table(source jsonb, capture text, bypass_rls boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    name text := source ->> 'name';
    streamed boolean := capture = 'wal';
    identity jsonb := pgrank.table_identity(source, capture);
    given boolean := (SELECT given_publication IS NOT NULL FROM pgrank.installation);
    generated text;
BEGIN
    IF source ->> 'kind' NOT IN ('r', 'p') OR (source -> 'system')::boolean THEN
        PERFORM pgrank.refuse('wrong_object_type',
            format('%s is %s, so its changes cannot be followed', name, CASE source ->> 'kind'
                WHEN 'v' THEN 'a view' WHEN 'm' THEN 'a materialized view' WHEN 'f' THEN 'a foreign table'
                WHEN 'r' THEN 'a system table' ELSE 'not a table' END),
            'Name the table that holds the rows.');
    ELSIF source ->> 'persistence' = 't' THEN
        PERFORM pgrank.refuse('wrong_object_type', format('%s is temporary, so no other session can read it', name), 'Name an ordinary table.');
    ELSIF (source -> 'has_heirs')::boolean THEN
        PERFORM pgrank.refuse('wrong_object_type', format('%s is inherited by other tables, whose rows it shows but whose keys may clash', name),
            'Name a table that has no children.');
    ELSIF source -> 'primary_key' = 'null' AND identity = 'null' THEN
        PERFORM pgrank.refuse('invalid_table_definition', format('%s has no primary key, so its rows cannot be told apart', name),
            format('Run ALTER TABLE %s ADD PRIMARY KEY (...).', name));
    ELSIF streamed AND source -> 'deferrable' = 'true' THEN
        PERFORM pgrank.refuse('invalid_table_definition', format('the primary key of %s is deferrable, so it cannot identify a changed row', name),
            'Make the primary key NOT DEFERRABLE.');
    ELSIF identity = 'null' THEN
        PERFORM pgrank.refuse('invalid_table_definition', format('%s has no replica identity, so publishing it would make its updates fail', name),
            format('Run ALTER TABLE %s REPLICA IDENTITY DEFAULT.', name));
    ELSIF streamed AND NOT (source -> 'owned')::boolean AND NOT given THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('role %s does not own %s, so it cannot publish it', source ->> 'role', name),
            format('Run %s TO %s, or have an administrator publish it and run "replicator slot create --publication NAME".',
                   coalesce('GRANT ' || (source ->> 'owner'), format('ALTER TABLE %s OWNER', name)), source ->> 'role'));
    ELSIF streamed AND given AND source ->> 'kind' = 'p' AND (source -> 'server_version')::integer < 150000 THEN
        PERFORM pgrank.refuse('feature_not_supported',
            format('on PostgreSQL 14, an administrator''s publication can miss the changes of a partition that is attached to %s', name),
            'Let pgrank keep the publication with "replicator slot create --publication ''''", or for an index use --capture xmin.');
    ELSIF NOT streamed AND NOT (source -> 'readable')::boolean THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('role %s may not read all of %s, and a poll needs its system columns', source ->> 'role', name),
            format('Run GRANT SELECT ON %s TO %s.', name, source ->> 'role'));
    ELSIF (source -> 'row_security')::boolean AND NOT bypass_rls THEN
        PERFORM pgrank.refuse('insufficient_privilege', format('%s has row security, which pgrank does not apply', name),
            'Pass --bypass-rls if all who read through pgrank may see every row.');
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
    PERFORM pgrank.check_leaf(source, leaf, identity) FROM jsonb_array_elements(source -> 'leaves') leaf WHERE streamed;
END
$$;

-- Refuses to stream a table, or one of its partitions, whose changes would not arrive whole.
CREATE OR REPLACE FUNCTION pgrank.check_leaf(source jsonb, leaf jsonb, identity jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    name text := leaf ->> 'name';
    virtual text := (SELECT min(key) FROM jsonb_each(nullif(leaf -> 'generated', 'null'))
                     WHERE (value -> 'virtual')::boolean AND leaf -> 'replica_identity' ? key);
BEGIN
    IF leaf ->> 'persistence' = 'u' THEN
        PERFORM pgrank.refuse('wrong_object_type', format('%s is unlogged, so its changes are not in the WAL', name),
            format('Run ALTER TABLE %s SET LOGGED, or for an index use --capture xmin.', name));
    ELSIF NOT leaf -> 'replica_identity' @> identity THEN
        PERFORM pgrank.refuse('invalid_table_definition', format('the replica identity of partition %s does not hold the key of %s', name, source ->> 'name'),
            format('Run ALTER TABLE %s REPLICA IDENTITY %s.', name,
                   CASE WHEN source -> 'primary_key' = 'null' THEN 'USING INDEX with its index on that key' ELSE 'DEFAULT' END));
    ELSIF virtual IS NOT NULL THEN
        PERFORM pgrank.refuse('invalid_table_definition',
            format('the replica identity of %s includes virtual column "%s", so publishing it would make its updates fail', name, virtual),
            format('Run ALTER TABLE %s REPLICA IDENTITY DEFAULT.', name));
    END IF;
END
$$;
