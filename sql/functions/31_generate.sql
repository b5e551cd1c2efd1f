-- Making a version's objects from the templates. Those under index/ are the version's own, and the first of
-- them makes its tables. Those under public/ are the index's views and functions, over the version in service.

-- A version's scope, as it is once the version is in service.
CREATE OR REPLACE FUNCTION pgrank.public_scope(i pgrank.indexes) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (SELECT pgrank.scope(i.name, i.layout) || jsonb_build_object('definition', quote_literal(jsonb_build_object(
                   'name', pgrank.public_name(i.name), 'id', i.name, 'checksum', own.checksum, 'slot', own.slot,
                   'source_table', i.source_table, 'capture', i.capture, 'definition', i.definition, 'layout', i.layout #- '{version, replaces}')))
        FROM pgrank.installation own);

-- All but the tables can be made again at any time, also under readers.
CREATE OR REPLACE FUNCTION pgrank.generate(index_name text, with_tables boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off AS $$
DECLARE
    version CONSTANT pgrank.indexes := pgrank.version(index_name);  -- the argument is an ID, under its released name
    home CONSTANT text := pgrank.public_name(version.name);
    serving CONSTANT boolean := pgrank.is_in_service(version.layout);
    scope CONSTANT jsonb := pgrank.public_scope(version);
    kept CONSTANT text[] := ARRAY(SELECT o.identity FROM pgrank.objects(home) o);
    -- No template makes these any more. A call that is running under the first release's functions may yet need _rows.
    of_format_1 CONSTANT name[] := CASE pgrank.storage_format(version.layout) WHEN 1 THEN
        '{_rows, _before, _seek, _store, _join, _adopt, _split, _tidy, _count_moves, _add, _settle, _leftmost, _following, _audit_nodes}' ELSE '{}' END;
    routines CONSTANT text[] := ARRAY(
        SELECT concat_ws(' ', p.oid, p.xmin, p.ctid) FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
        WHERE n.nspname = home AND p.proname <> ALL (of_format_1)
          AND (pgrank.owning_version(p.proname) = pgrank.version_number(version.layout) OR serving AND p.proname = ANY (pgrank.public_functions())));
    template pgrank.templates;
BEGIN
    FOR template IN
        SELECT t.* FROM pgrank.templates t
        WHERE t.name ^@ 'index/' AND (with_tables OR NOT t.name ^@ 'index/0') OR t.name ^@ 'public/' AND serving
        ORDER BY t.name COLLATE "C"
    LOOP
        PERFORM pgrank.run_template(template.body, scope, template.name);
    END LOOP;
    PERFORM pgrank.define_retries(version) WHERE serving;
    PERFORM pgrank.secure(home, kept);
    PERFORM pgrank.retire_routines(home, routines);
    PERFORM pgrank.add_comments(home) WHERE serving;
END
$$;

-- For each public function, makes one that calls it in a new snapshot, and as it is defined by then. Only a
-- volatile function can. See pgrank.is_superseded.
CREATE OR REPLACE FUNCTION pgrank.define_retries(version pgrank.indexes) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pgrank.run_script(string_agg(format(
               'CREATE OR REPLACE FUNCTION %sretry_%s(%s) RETURNS %s LANGUAGE plpgsql AS %L;',
               pgrank.own_function(version.name, version.layout), p.proname, oidvectortypes(p.proargtypes), pg_get_function_result(p.oid),
               format('BEGIN PERFORM pgrank.follow_switch(%L, %s); RETURN %s %s(%s); END',
                      n.nspname, coalesce(version.layout #>> '{version, interface}', '1'),
                      CASE WHEN p.proretset THEN 'QUERY SELECT * FROM' END, p.oid::regproc, pgrank.parameters(p.pronargs))), ''))
    FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
    WHERE n.nspname = pgrank.public_name(version.name) AND p.proname = ANY (pgrank.public_functions())
$$;

-- Renders _definition again, which is all of the catalog that a schema-only dump has.
CREATE OR REPLACE FUNCTION pgrank.record_definition(id text) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pgrank.run_template(t.body, pgrank.public_scope(i), t.name) FROM pgrank.indexes i, pgrank.templates t
    WHERE i.name = id AND t.name = 'public/01_definition' AND pgrank.is_in_service(i.layout) AND pgrank.is_rendered(pgrank.public_name(id))
$$;
