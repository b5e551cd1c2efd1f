-- Installs pgrank {{.Release}} in this database, or upgrades an older release. It is one statement, so it
-- happens as a whole or not at all, and it is safe to repeat.
DO $install$
DECLARE
    as_extension CONSTANT boolean := {{.AsExtension}};
    callers_settings CONSTANT jsonb := (
        SELECT pg_catalog.jsonb_object_agg(name, pg_catalog.current_setting(name))
        FROM pg_catalog.unnest('{search_path, client_min_messages, standard_conforming_strings, lock_timeout}'::text[]) name);
    installed integer := 0;  -- the version of the schema
    recorded integer;        -- and that which the catalog's rows are for, if they were restored from elsewhere
    up_to_date boolean := false;
    extension text;          -- its version, if the schema is one
    kept text[] := '{}';
    routines text[];
    dumped regclass;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL client_min_messages = warning;
    SET LOCAL standard_conforming_strings = on;
    PERFORM pg_advisory_xact_lock(hashtext('pgrank install'), 0);
    SET LOCAL lock_timeout = '500ms';  -- readers queue behind a statement that waits for a lock

    IF EXISTS (SELECT FROM pg_views WHERE (schemaname, viewname) = ('pgrank', 'release')) THEN
        SELECT r.version, i.version, r.checksum = '{{.Checksum}}' AND coalesce(i.checksum = r.checksum, true)
        INTO installed, recorded, up_to_date
        FROM pgrank.release r LEFT JOIN pgrank.installation i ON true;
        SELECT e.extversion INTO extension FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
        WHERE (d.classid, d.objid, d.deptype) = ('pg_class'::regclass, 'pgrank.release'::regclass, 'e');
        kept := ARRAY(SELECT o.identity FROM pgrank.objects('pgrank') o);
        routines := ARRAY(SELECT concat_ws(' ', p.oid, p.xmin, p.ctid) FROM pg_proc p WHERE p.pronamespace = to_regnamespace('pgrank'));
    END IF;

    IF greatest(installed, recorded) > {{.Version}} THEN
        RAISE EXCEPTION 'the schema pgrank was installed by a newer release'
            USING ERRCODE = 'feature_not_supported', HINT = 'Use that release''s replicator.';
    ELSIF as_extension AND installed > 0 AND extension IS NULL THEN
        RAISE EXCEPTION 'pgrank is installed here already, though not as an extension'
            USING ERRCODE = 'duplicate_object', HINT = 'It works the same as it is. To change over, run "replicator uninstall" first.';

    -- The daemon that is at work holds the first of these advisory locks. The second gives its version.
    ELSIF installed > 0 AND NOT up_to_date AND EXISTS (
        SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
        WHERE l.locktype = 'advisory' AND l.objsubid = 2 AND l.granted AND l.pid <> pg_backend_pid()
        GROUP BY l.pid
        HAVING bool_or((l.classid, l.objid) = (hashtext('pgrank daemon')::oid, 0))
               AND NOT bool_or((l.classid, l.objid) = (hashtext('pgrank version')::oid, {{.Version}}))) THEN
        RAISE EXCEPTION 'cannot upgrade the schema pgrank while a daemon of an older release is running'
            USING ERRCODE = 'object_not_in_prerequisite_state',
                  HINT = 'Stop that daemon, and start this release''s "replicator run". The indexes answer meanwhile.';

    -- Only an extension's own script can add members to it, and a dump has nothing of their definitions.
    ELSIF extension IS NOT NULL AND NOT as_extension THEN
        IF extension <> '{{.Release}}' THEN
            BEGIN
                ALTER EXTENSION pgrank UPDATE TO '{{.Release}}';
            EXCEPTION WHEN invalid_parameter_value OR undefined_file OR feature_not_supported OR insufficient_privilege THEN
                RAISE EXCEPTION 'the extension pgrank is of another release: %', SQLERRM
                    USING ERRCODE = 'object_not_in_prerequisite_state',
                          HINT = 'Run this release''s "make install-extension" on the server, then ALTER EXTENSION pgrank UPDATE as its owner.';
            END;
        END IF;

    ELSIF NOT up_to_date THEN
{{- range .Migrations}}
        IF installed < {{.Number}} THEN
            EXECUTE $file$
{{.Text}}$file$;
        END IF;
{{- end}}

        -- These two are definitions and not rows, so that a schema-only dump has them.
        CREATE OR REPLACE VIEW pgrank.release AS SELECT {{.Version}} AS version, '{{.Checksum}}'::text AS checksum;
        CREATE OR REPLACE FUNCTION pgrank.packed_templates() RETURNS SETOF pgrank.templates
        LANGUAGE sql IMMUTABLE AS $templates$ VALUES
{{- range .Templates}}{{if gt .Number 1}},{{end}}
('{{.Name}}', $file${{.Text}}$file$)
{{- end}}$templates$;

        CREATE OR REPLACE FUNCTION pgrank.describe(oid) RETURNS jsonb
        LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $file$
{{.Describe}}$file$;
        CREATE OR REPLACE FUNCTION pgrank.find_relations(jsonb, text[]) RETURNS jsonb
        LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $file$
{{.Relations}}$file$;
{{range .Functions}}
        EXECUTE $file$
{{.Text}}$file$;
{{end}}
        PERFORM pgrank.secure('pgrank', kept);
        PERFORM pgrank.retire_routines('pgrank', routines);
    END IF;

    -- An extension's script writes no row, which a restore would collide with, and renders no index,
    -- whose objects would become members and vanish from dumps.
    IF as_extension THEN
        FOR dumped IN SELECT o.identity FROM pgrank.objects('pgrank') o WHERE o.kind = 'TABLE' LOOP
            PERFORM pg_extension_config_dump(dumped, '');
        END LOOP;
    ELSE
        PERFORM pgrank.adopt_all();
    END IF;
    IF installed > 0 AND NOT up_to_date AND (as_extension OR extension IS NULL) THEN
        PERFORM pgrank.define_status();
    END IF;
    PERFORM set_config(key, value, true) FROM jsonb_each_text(callers_settings);
EXCEPTION WHEN lock_not_available THEN
    RAISE EXCEPTION 'cannot upgrade the schema pgrank while another transaction uses a view or a table that has to change'
        USING ERRCODE = 'lock_not_available', HINT = 'Nothing was changed. Try again when that transaction has ended.';
END
$install$;
