-- Installs pgrank {{.Release}} in this database, or upgrades an older release. It is one statement, so it
-- happens as a whole or not at all, and it is safe to repeat.
DO $install$
DECLARE
    as_extension CONSTANT boolean := {{.AsExtension}};
    callers_path CONSTANT text := pg_catalog.current_setting('search_path');
    installed integer := 0;  -- the last migration that ran
    recorded integer;        -- and that which the catalog's rows are for, if they were restored from elsewhere
    up_to_date boolean := false;
    extension text;          -- its version, if the schema is one
    kept text[] := '{}';
    dumped regclass;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL client_min_messages = warning;
    SET LOCAL standard_conforming_strings = on;
    PERFORM pg_advisory_xact_lock(hashtext('pgrank install'), 0);

    IF EXISTS (SELECT FROM pg_views WHERE (schemaname, viewname) = ('pgrank', 'release')) THEN
        SELECT r.version, i.version, r.checksum = '{{.Checksum}}' AND coalesce(i.checksum = r.checksum, true)
        INTO installed, recorded, up_to_date
        FROM pgrank.release r LEFT JOIN pgrank.installation i ON true;
        SELECT e.extversion INTO extension FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
        WHERE (d.classid, d.objid, d.deptype) = ('pg_class'::regclass, 'pgrank.release'::regclass, 'e');
        kept := ARRAY(SELECT o.identity FROM pgrank.objects('pgrank') o);
    END IF;

    IF greatest(installed, recorded) > {{.Version}} THEN
        RAISE EXCEPTION 'the schema pgrank was installed by a newer release'
            USING ERRCODE = 'feature_not_supported', HINT = 'Use that release''s replicator.';
    ELSIF as_extension AND installed > 0 AND extension IS NULL THEN
        RAISE EXCEPTION 'pgrank is installed here already, though not as an extension'
            USING ERRCODE = 'duplicate_object', HINT = 'It works the same as it is. To change over, run "replicator uninstall" first.';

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
{{range .Functions}}
        EXECUTE $file$
{{.Text}}$file$;
{{end}}
        PERFORM pgrank.secure('pgrank', kept);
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
    PERFORM set_config('search_path', callers_path, true);
END
$install$;
