-- Finding the users' objects that SQL in normal form names, and looking them up in this database.

-- The tokens of some SQL, with the kind of object that each names: type, function, collation, column, or
-- literal for a string. `type` is the token that a literal is cast to. Any other token has no kind.
CREATE OR REPLACE FUNCTION pgrank.classify(sql text) RETURNS TABLE (n bigint, token text, kind text, type text, is_array boolean)
LANGUAGE sql IMMUTABLE AS $$
    SELECT n, token,
           CASE WHEN token ^@ '''' THEN 'literal'
                WHEN token !~ '^[a-z_"]' THEN NULL
                WHEN before = ':' AND before_that = ':' THEN 'type'
                WHEN before = ' ' AND before_that = 'COLLATE' THEN 'collation'
                WHEN after[1] = '(' THEN 'function'
                -- A field, a part of a type's name, the unit of EXTRACT, or the name of an argument.
                WHEN before = '.' OR before = ' ' AND before_that ~ '^[a-z"]' OR before_that = 'EXTRACT' OR after[2:3] = '{=, >}' THEN NULL
                ELSE 'column' END,
           CASE WHEN after[1:2] = '{:, :}' THEN after[3] END, after[4] IS NOT DISTINCT FROM '['
    FROM (SELECT n, token, lag(token) OVER w AS before, lag(token, 2) OVER w AS before_that,
                 ARRAY[lead(token) OVER w, lead(token, 2) OVER w, lead(token, 3) OVER w, lead(token, 4) OVER w] AS after
          FROM unnest(pgrank.tokens(sql)) WITH ORDINALITY t (token, n) WINDOW w AS (ORDER BY n)) t
$$;

-- The values in a literal's token: its own, or an array's elements.
CREATE OR REPLACE FUNCTION pgrank.literal_values(token text, is_array boolean) RETURNS text[]
LANGUAGE sql STABLE
RETURN (SELECT CASE WHEN is_array THEN value::text[] ELSE ARRAY[value] END FROM replace(pgrank.inside(token), '''''', '''') value);

-- The users' types, functions, collations and enum labels in a definition or a layout. Those of the types are qualified.
CREATE OR REPLACE FUNCTION pgrank.all_mentions(document jsonb) RETURNS TABLE (kind text, name text, type text)
LANGUAGE sql STABLE AS $$
    WITH text AS (
        SELECT DISTINCT CASE WHEN f.key IN ('type', 'declared') THEN '::' WHEN f.key = 'collation' THEN 'COLLATE ' ELSE '' END || (f.value #>> '{}') AS sql
        FROM jsonb_path_query(document - '{names, version, routes, current_definition, relations, current_query, request}'::text[], 'strict $.** ? (@.type() == "object")') o, jsonb_each(o) f
        WHERE f.key IN ('sql', 'formula', 'where', 'query', 'having', 'type', 'declared', 'collation')
          AND jsonb_typeof(f.value) = 'string' AND strpos(replace(f.value #>> '{}', 'pg_catalog.', ''), '.') > 0),
    mention AS (
        SELECT c.*, CASE c.kind WHEN 'literal' THEN c.type ELSE c.token END AS object FROM text, pgrank.classify(text.sql) c WHERE c.kind <> 'column'),
    users AS MATERIALIZED (
        SELECT * FROM mention WHERE object ~ format('^%1$s[.]%1$s$', pgrank.identifier_pattern()) AND NOT object ^@ 'pg_catalog.')
    SELECT kind, token, NULL FROM users WHERE kind <> 'literal'
    UNION
    SELECT 'label', label, type
    FROM (SELECT * FROM users WHERE kind = 'literal' AND EXISTS (SELECT FROM pg_catalog.pg_enum WHERE enumtypid = to_regtype(object)) OFFSET 0) u,
         unnest(pgrank.literal_values(token, is_array)) label
    WHERE label IS NOT NULL
$$;

-- What has a name now, as {ids, digest}, or NULL for nothing. Several functions can share a name. The digest
-- changes when an object comes to mean something else. `type` is that of a label.
CREATE OR REPLACE FUNCTION pgrank.look_up(kind text, name text, type text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    -- Every batch calls this, and a function in SQL would be planned each time.
    RETURN (
        SELECT jsonb_build_object('ids', jsonb_agg(id::bigint ORDER BY id), 'digest', md5(string_agg(meaning, ' ' ORDER BY id)))
        FROM (SELECT t.oid, pgrank.make_up(t.oid)::text
              FROM pg_type t JOIN pg_namespace s ON s.oid = t.typnamespace, parse_ident(CASE kind WHEN 'type' THEN name END) part
              WHERE (s.nspname, t.typname) = (part[1]::name, part[2]::name)
              UNION ALL
              SELECT c.oid, '' FROM pg_collation c JOIN pg_namespace s ON s.oid = c.collnamespace, parse_ident(CASE kind WHEN 'collation' THEN name END) part
              WHERE (s.nspname, c.collname) = (part[1]::name, part[2]::name)
              UNION ALL
              SELECT p.oid, concat(p.prosrc, p.prosqlbody, p.provolatile, p.proisstrict, p.proconfig)
              FROM pg_proc p JOIN pg_namespace s ON s.oid = p.pronamespace, parse_ident(CASE kind WHEN 'function' THEN name END) part
              WHERE (s.nspname, p.proname) = (part[1]::name, part[2]::name)
              UNION ALL
              SELECT e.oid, '' FROM pg_enum e JOIN pg_type t ON t.oid = e.enumtypid JOIN pg_namespace s ON s.oid = t.typnamespace, parse_ident(type) part
              WHERE (s.nspname, t.typname, e.enumlabel::text) = (part[1]::name, part[2]::name, name)) o (id, meaning)
        HAVING count(*) > 0);
END
$$;

-- The name that some objects have now, if they are there and still share one.
CREATE OR REPLACE FUNCTION pgrank.name_by_identity(kind text, ids jsonb) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT min(name) FROM (
        SELECT CASE kind WHEN 'type' THEN (SELECT format('%s.%I', typnamespace::regnamespace, typname) FROM pg_type WHERE oid = id::oid)
                         WHEN 'collation' THEN (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = id::oid)
                         WHEN 'function' THEN (SELECT format('%s.%I', pronamespace::regnamespace, proname) FROM pg_proc WHERE oid = id::oid)
                         WHEN 'label' THEN (SELECT enumlabel::text FROM pg_enum WHERE oid = id::oid) END
        FROM jsonb_array_elements_text(ids) id) o (name)
    HAVING count(DISTINCT name) = 1
$$;

-- Changes when this database is restored from a dump or upgraded, which gives objects other OIDs.
CREATE OR REPLACE FUNCTION pgrank.oid_epoch() RETURNS text
LANGUAGE sql STABLE
RETURN concat('pgrank.consumers'::regclass::oid, ' ', current_setting('server_version_num')::integer / 10000);
