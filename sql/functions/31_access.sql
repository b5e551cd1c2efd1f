-- Who owns an index's objects, and who may read them.

-- Gives a schema and what pgrank made in it to the role that owns the schema pgrank, which is the
-- daemon's, whoever ran the migration or the upgrade. Takes back what PUBLIC got by default, from all
-- but the kept objects, on which only a deliberate grant can have given it anything.
CREATE OR REPLACE FUNCTION pgrank.secure(schema_name text, kept text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keeper regrole := (SELECT nspowner FROM pg_namespace WHERE nspname = 'pgrank');
    o record;
BEGIN
    IF (SELECT nspowner FROM pg_namespace WHERE nspname = schema_name) <> keeper THEN
        EXECUTE format('ALTER SCHEMA %I OWNER TO %s', schema_name, keeper);
    END IF;
    FOR o IN SELECT * FROM pgrank.objects(schema_name) LOOP
        IF o.owner <> keeper THEN
            EXECUTE format('ALTER %s %s OWNER TO %s', o.kind, o.identity, keeper);
        END IF;
        IF o.identity <> ALL (kept) AND 0 IN (SELECT grantee FROM aclexplode(o.acl)) THEN
            EXECUTE format('REVOKE ALL ON %s %s FROM PUBLIC', replace(o.kind, 'VIEW', 'TABLE'), o.identity);
        END IF;
    END LOOP;
END
$$;

-- The statement that makes one item of an ACL, as aclexplode gives it, on "KIND name".
CREATE OR REPLACE FUNCTION pgrank.grant_statement(privilege text, object text, grantee oid, grantable boolean) RETURNS text
LANGUAGE sql STABLE
RETURN format('GRANT %s ON %s TO %s%s;', privilege, object, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
              CASE WHEN grantable THEN ' WITH GRANT OPTION' END);

-- What has been granted on an index, as statements that grant it again.
CREATE OR REPLACE FUNCTION pgrank.grants(index_name text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(string_agg(pgrank.grant_statement(
               a.privilege_type, format('%s %I.%I', replace(o.kind, 'VIEW', 'TABLE'), index_name, o.name), a.grantee, a.is_grantable), ' '), '')
    FROM pgrank.objects(index_name) o, aclexplode(o.acl) a
    WHERE a.grantee <> o.owner AND pgrank.is_public(o.name)
$$;

-- Grants on the columns of a view what has been granted on those of the same names in another.
CREATE OR REPLACE FUNCTION pgrank.copy_column_grants(old regclass, new regclass) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT pgrank.run_script(pgrank.grant_statement(format('%s (%I)', a.privilege_type, o.attname), new::text, a.grantee, a.is_grantable))
    FROM pg_attribute o JOIN pg_attribute n ON (n.attrelid, n.attname) = (new, o.attname), aclexplode(o.attacl) a
    WHERE o.attrelid = old
$$;

-- Whether an object is a former public one, kept for what users have built on it. See 32_dependents.sql.
CREATE OR REPLACE FUNCTION pgrank.is_set_aside(object_name text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN object_name ~ '^_old[0-9]+_';

-- The privileges that let a role read an index, as the middles of GRANT or REVOKE statements.
CREATE OR REPLACE FUNCTION pgrank.read_privileges(index_name text) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('USAGE ON SCHEMA %I', index_name)
    UNION ALL
    SELECT format('SELECT ON %I.%I', index_name, v) FROM unnest(pgrank.public_views()) v
    UNION ALL
    SELECT format('EXECUTE ON FUNCTION %I.%I', index_name, f) FROM unnest(pgrank.public_functions()) f
    UNION ALL
    SELECT CASE o.kind WHEN 'VIEW' THEN 'SELECT ON ' ELSE 'EXECUTE ON FUNCTION ' END || o.identity
    FROM pgrank.objects(index_name) o WHERE pgrank.is_set_aside(o.name)
$$;

CREATE OR REPLACE FUNCTION pgrank.grant_index(name text, role text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    index_name text := pgrank.take_up(name);
    privilege text;
BEGIN
    FOR privilege IN
        SELECT pgrank.read_privileges(index_name)
        UNION ALL
        VALUES ('USAGE ON SCHEMA pgrank'), ('SELECT ON pgrank.status, pgrank.offsets'),
               ('EXECUTE ON ROUTINE pgrank.sync, pgrank.wait_for, pgrank.mark, pgrank.require_answer')
    LOOP
        EXECUTE format('GRANT %s TO %s', privilege, pgrank.find_role(role));
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.revoke_index(name text, role text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    index_name text := pgrank.take_up(name);
    privilege text;
BEGIN
    FOR privilege IN SELECT pgrank.read_privileges(index_name) LOOP
        EXECUTE format('REVOKE %s FROM %s', privilege, pgrank.find_role(role));
    END LOOP;
END
$$;
