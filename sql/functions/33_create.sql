-- Creating an index from a request, inside the caller's transaction. A request is what the user typed:
--
--   name, table, query, key, select, where, group_by, having, partition_by, order_by, tie_break, capture, time_zone   text
--   refresh_every                                                                                                    seconds
--   bypass_rls, if_not_exists, or_replace                                                                            boolean
--
-- Whoever has one looks up its pgrank.requested_names on the source, and passes their description to pgrank.fulfil.

-- A request without the fields that are NULL or blank. Refuses those that cannot go together.
CREATE OR REPLACE FUNCTION pgrank.check_request(given jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    request CONSTANT jsonb := (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(given) WHERE value #>> '{}' ~ '\S');
    flag CONSTANT text := (SELECT '--' || replace(min(field), '_', '-') FROM unnest('{table, select, where, group_by, having}'::text[]) field WHERE request ? field);
BEGIN
    IF request ? 'query' AND flag IS NOT NULL THEN
        PERFORM pgrank.refuse('invalid_parameter_value', format('--query cannot go with %s', flag), 'Write all that into the query.');
    ELSIF NOT request ?| '{table, query}' THEN
        PERFORM pgrank.refuse('invalid_parameter_value', 'the definition has neither a table nor a query', 'Say what to rank with --table, --query or --query-file.');
    ELSIF request ? 'having' AND NOT request ? 'group_by' THEN
        PERFORM pgrank.refuse('invalid_parameter_value', '--having needs --group-by', 'To filter rows that are not grouped, use --where.');
    ELSIF octet_length(request::text) > 1048576 THEN
        PERFORM pgrank.refuse('program_limit_exceeded', 'the definition is longer than 64 KiB', 'Move its parts into views or immutable functions.');
    END IF;
    RETURN request;
END
$$;

-- The names in a request that may be those of relations, as source/relations.sql takes them.
CREATE OR REPLACE FUNCTION pgrank.requested_names(session jsonb, given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on SET jit = off AS $$
DECLARE
    request CONSTANT jsonb := pgrank.check_request(given);
    expressions CONSTANT text := concat_ws(E'\n', request ->> 'select', request ->> 'where', request ->> 'group_by', request ->> 'having');
BEGIN
    IF request ? 'query' THEN
        RETURN pgrank.table_names(pgrank.single_select(pgrank.conforming(session, request ->> 'query')));
    END IF;
    RETURN jsonb_build_array(jsonb_build_object('name', pgrank.table_name(request ->> 'table')))
        || CASE WHEN expressions ~* '\m(select|table)\M' THEN pgrank.table_names('SELECT ' || pgrank.conforming(session, expressions)) ELSE '[]' END;
END
$$;

-- The description of a request's table or view; NULL if it has a query.
CREATE OR REPLACE FUNCTION pgrank.requested_table(description jsonb, request jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    source CONSTANT jsonb := (
        SELECT pgrank.one_relation(description, relation)
        FROM jsonb_array_elements(description -> 'names') named, jsonb_array_elements(description -> 'relations') relation
        WHERE (named -> 'name', named -> 'found') = (request -> 'table', relation -> 'oid') LIMIT 1);
BEGIN
    PERFORM pgrank.refuse_missing_table(request ->> 'table') WHERE request ? 'table' AND source IS NULL;
    RETURN source;
END
$$;

-- Defines the index that a request asks for. One on a table becomes an index on a query, if only that can keep it.
-- `outcome` is created, unchanged or replacing. `id` is that of the version that has the definition.
CREATE OR REPLACE FUNCTION pgrank.fulfil(description jsonb, given jsonb, OUT index_name text, OUT outcome text, OUT id text)
LANGUAGE plpgsql AS $$
DECLARE
    request CONSTANT jsonb := pgrank.check_request(given);
    source CONSTANT jsonb := pgrank.requested_table(description, request);
    if_not_exists CONSTANT boolean := request @> '{"if_not_exists": true}';
    or_replace CONSTANT boolean := request @> '{"or_replace": true}';
    -- A function or a type that the source's search_path does not find is looked up in the caller's.
    with_caller CONSTANT jsonb := jsonb_set(description, '{session, schemas}',
        pgrank.join_schemas(description -> 'session' -> 'schemas', pgrank.session() -> 'schemas'));
    existed boolean;
    definition jsonb;
BEGIN
    PERFORM pgrank.parse_refresh_every((request -> 'refresh_every')::double precision);
    PERFORM pgrank.take_up(request ->> 'name', missing_ok => true);
    PERFORM pgrank.lock_index(pgrank.parse_name(request ->> 'name'));
    existed := (pgrank.in_service(pgrank.parse_name(request ->> 'name'))).name IS NOT NULL;

    IF source ->> 'kind' <> 'v' AND NOT request ? 'having' AND pgrank.parse_time_zone(request ->> 'time_zone') IS NULL THEN
        BEGIN
            definition := pgrank.parse_definition(source, request ->> 'order_by', request ->> 'partition_by', request ->> 'tie_break', request ->> 'select',
                request ->> 'where', request ->> 'group_by', request ->> 'capture', request @> '{"bypass_rls": true}');
            definition := definition || pgrank.read_key(source, definition, request ->> 'key');
            index_name := pgrank.define_index(request ->> 'name', source, definition, if_not_exists, or_replace);
        EXCEPTION WHEN SQLSTATE '42PR0' THEN
            NULL;  -- see pgrank.refuse_changing
        END;
    END IF;
    IF index_name IS NULL THEN
        definition := pgrank.read_query(pgrank.parse_name(request ->> 'name'), with_caller, request);
        index_name := pgrank.define_index(request ->> 'name', pgrank.with_first_table(description || '{"names": []}', definition ->> 'query'),
            definition, if_not_exists, or_replace);
    END IF;

    id := (pgrank.in_service(index_name)).name;
    outcome := CASE WHEN NOT existed THEN 'created' WHEN or_replace AND (pgrank.replacement_of(id)).name IS NOT NULL THEN 'replacing' ELSE 'unchanged' END;
    id := coalesce((pgrank.replacement_of(id)).name, id);
    PERFORM pgrank.note_request(id, definition, with_caller, request);
END
$$;

-- The relations of this database that some names stand for, as the daemon would describe them to the user of a session.
CREATE OR REPLACE FUNCTION pgrank.describe_names(session jsonb, names jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT jsonb_build_object('session', session, 'names', found -> 'names', 'relations', ARRAY(
               SELECT pgrank.describe_for(session, oid::oid) - 'session' FROM jsonb_array_elements_text(found -> 'oids') oid))
    FROM pgrank.find_relations(names, ARRAY(SELECT jsonb_array_elements_text(session -> 'schemas'))) found);

-- The same for those that an index on a query names. Keep in step with DescribeQuery in internal/catalog.
CREATE OR REPLACE FUNCTION pgrank.describe_query(session jsonb, i pgrank.indexes) RETURNS jsonb
LANGUAGE sql STABLE
RETURN pgrank.describe_names(session, (
    SELECT jsonb_agg(CASE WHEN i.table_oid <> 0 AND i.layout ->> 'names_epoch' = pgrank.oid_epoch() THEN r ELSE r - 'oid' END
                     || jsonb_build_object('last', pgrank.last_name(i.layout, r)))
    FROM jsonb_array_elements(i.layout -> 'relations') r));

-- Refuses what needs the source's tables, unless they are in this database.
CREATE OR REPLACE FUNCTION pgrank.require_source(fix text) RETURNS void
LANGUAGE sql AS $$
    SELECT pgrank.refuse('feature_not_supported', 'the source is another database, whose tables cannot be seen from here', fix)
    FROM pgrank.installation WHERE NOT target_is_source
$$;

-- Switches to a replacement at once if no daemon has begun to build either version. So migrations that are
-- replayed into a new database leave the views and functions of the last definition.
CREATE OR REPLACE FUNCTION pgrank.skip_unbuilt(index_name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    old CONSTANT text := (pgrank.in_service(index_name)).name;
    new CONSTANT text := (pgrank.replacement_of(old)).name;
BEGIN
    IF (SELECT count(*) = 2 FROM (
            SELECT FROM pgrank.positions p JOIN pgrank.consumers i USING (name)
            WHERE name IN (old, new) AND i.state = 'pending' AND p.writer IS NULL FOR UPDATE SKIP LOCKED) unbuilt) THEN
        PERFORM pgrank.switch_version(new, pgrank.public_scripts(new), patience => NULL);
    END IF;
END
$$;

-- The definition is read as the caller's session would read it.
CREATE OR REPLACE FUNCTION pgrank.create_index(
    name text, source_table text DEFAULT NULL, order_by text DEFAULT NULL, partition_by text DEFAULT NULL, tie_break text DEFAULT NULL,
    select_list text DEFAULT NULL, where_clause text DEFAULT NULL, group_by text DEFAULT NULL, capture text DEFAULT 'wal',
    if_not_exists boolean DEFAULT false, bypass_rls boolean DEFAULT false, or_replace boolean DEFAULT false,
    query text DEFAULT NULL, key text DEFAULT NULL, having_clause text DEFAULT NULL, time_zone text DEFAULT NULL,
    refresh_every interval DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    session CONSTANT jsonb := pgrank.session();
    request CONSTANT jsonb := jsonb_build_object(
        'name', name, 'table', source_table, 'query', query, 'key', key, 'select', select_list, 'where', where_clause, 'group_by', group_by,
        'having', having_clause, 'partition_by', partition_by, 'order_by', order_by, 'tie_break', tie_break, 'capture', capture,
        'time_zone', time_zone, 'refresh_every', extract(epoch FROM refresh_every),
        'bypass_rls', bypass_rls, 'if_not_exists', if_not_exists, 'or_replace', or_replace);
    defined record;
BEGIN
    PERFORM pgrank.require_source('Use "replicator index create".');
    SELECT * INTO defined FROM pgrank.fulfil(pgrank.describe_names(session, pgrank.requested_names(session, request)), request);
    PERFORM pgrank.skip_unbuilt(defined.index_name) WHERE defined.outcome = 'replacing';
END
$$;
