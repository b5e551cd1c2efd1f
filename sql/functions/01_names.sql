-- Reading names as people type them.

-- A pattern for one SQL identifier, quoted or not.
CREATE OR REPLACE FUNCTION pgrank.identifier_pattern() RETURNS text
LANGUAGE sql IMMUTABLE
RETURN '(?:"(?:[^"]|"")+"|(?:[A-Za-z_]|[^\x01-\x7f])(?:[A-Za-z0-9_$]|[^\x01-\x7f])*)';

-- An identifier by SQL's rules of case and quoting. What is no identifier stands for itself.
CREATE OR REPLACE FUNCTION pgrank.parse_name(typed text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN typed ~ ('^\s*' || pgrank.identifier_pattern() || '\s*$') THEN (parse_ident(typed))[1]
            ELSE btrim(typed, E' \t\r\n') END;

-- The name with as many underscores appended as it takes to be new, within the length of a name.
CREATE OR REPLACE FUNCTION pgrank.unused_name(wanted text, taken text[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    suffix text := '';
BEGIN
    WHILE wanted || suffix = ANY (taken) LOOP
        suffix := suffix || '_';
        WHILE octet_length(wanted || suffix) > 63 LOOP
            wanted := left(wanted, -1);
        END LOOP;
    END LOOP;
    RETURN wanted || suffix;
END
$$;

-- The ID of the consumer in service that a name refers to: as pgrank.status shows it, or as SQL would
-- write it. A kind of NULL stands for either.
CREATE OR REPLACE FUNCTION pgrank.find_consumer(typed text, wanted_kind text, missing_ok boolean) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    known text := (SELECT c.name FROM pgrank.consumers c, LATERAL (SELECT CASE c.kind WHEN 'index' THEN pgrank.public_name(c.name) ELSE c.name END) p (name)
                   WHERE p.name IN (typed, pgrank.parse_name(typed)) AND c.kind = coalesce(wanted_kind, c.kind) AND pgrank.is_in_service(c.layout)
                   ORDER BY p.name = typed DESC LIMIT 1);
BEGIN
    IF known IS NOT NULL OR missing_ok THEN
        RETURN known;
    ELSIF wanted_kind = 'cache' THEN
        RAISE EXCEPTION 'cache "%" does not exist', pgrank.parse_name(typed)
            USING ERRCODE = 'undefined_object', HINT = '"replicator cache list" lists the caches.';
    ELSIF EXISTS (SELECT FROM pgrank.unrecorded r WHERE r.name IN (typed, pgrank.parse_name(typed))) THEN
        RAISE EXCEPTION 'rank index "%" was restored, and is not in the catalog yet', pgrank.parse_name(typed)
            USING ERRCODE = 'undefined_object', HINT = 'Run "replicator run", or SELECT pgrank.adopt_all().';
    END IF;
    RAISE EXCEPTION 'rank index "%" does not exist%', pgrank.parse_name(typed), CASE WHEN wanted_kind IS NULL THEN ', nor does such a cache' ELSE '' END
        USING ERRCODE = 'undefined_object', HINT = 'The view pgrank.status and "replicator index list" list the indexes.';
END
$$;

-- The name of the index that a name refers to.
CREATE OR REPLACE FUNCTION pgrank.find_index(typed text, missing_ok boolean DEFAULT false) RETURNS text
LANGUAGE sql STABLE
RETURN pgrank.public_name(pgrank.find_consumer(typed, 'index', missing_ok));

CREATE OR REPLACE FUNCTION pgrank.find_role(typed text) RETURNS regrole
LANGUAGE plpgsql STABLE AS $$
DECLARE
    known regrole := (SELECT r.oid FROM pg_catalog.pg_roles r WHERE r.rolname IN (typed, pgrank.parse_name(typed))
                      ORDER BY r.rolname = typed DESC LIMIT 1);
BEGIN
    IF known IS NULL THEN
        RAISE EXCEPTION 'role "%" does not exist', pgrank.parse_name(typed)
            USING ERRCODE = 'undefined_object', HINT = 'Name a role of the target database, or make one with CREATE ROLE.';
    END IF;
    RETURN known;
END
$$;

-- Refuses a definition or a request, naming the cause and the fix.
CREATE OR REPLACE FUNCTION pgrank.refuse(condition text, cause text, fix text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = condition, MESSAGE = cause, HINT = fix;
END
$$;
