-- Chooses the lc_monetary in which money crosses the links, and leaves it in pgrank.link_monetary.
--
-- A foreign table's values are parsed in the reader's locale, so that must be the source's default.
-- Links that hold no money use C, which every target has.
DO $$
DECLARE
    arguments CONSTANT jsonb := current_setting('pgrank.link');
    sample CONSTANT text := 'SELECT concat((-1234567.891)::money, 1234567.891::money)';
    own_monetary CONSTANT text := current_setting('lc_monetary');
    -- A link with money in a column, at any depth of domains, arrays, ranges and composite types.
    with_money CONSTANT text := (
        WITH RECURSIVE used (link, type) AS (
            SELECT n.nspname, a.atttypid
            FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute a ON a.attrelid = c.oid
            WHERE arguments -> 'links' ? n.nspname AND c.relkind = 'f'
            UNION
            SELECT u.link, part
            FROM used u JOIN pg_type t ON t.oid = u.type,
                 unnest(ARRAY[t.typbasetype, t.typelem]
                        || ARRAY(SELECT r.rngsubtype FROM pg_range r WHERE t.oid IN (r.rngtypid, r.rngmultitypid))
                        || ARRAY(SELECT a.atttypid FROM pg_attribute a WHERE a.attrelid = t.typrelid)) part)
        SELECT min(link) FROM used WHERE type = 'pg_catalog.money'::regtype);
    monetary CONSTANT text := CASE WHEN with_money IS NULL THEN 'C' ELSE arguments ->> 'monetary' END;
    on_source text;
    on_target text;
    routine regprocedure;
BEGIN
    IF monetary <> 'C' THEN
        PERFORM set_config('lc_monetary', monetary, true);
        EXECUTE sample INTO on_source;
        PERFORM set_config('lc_monetary', own_monetary, true);
        BEGIN
            EXECUTE format('SELECT * FROM %s.dblink($1, $2) AS (printed text)', (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'dblink'))
            INTO on_target USING arguments ->> 'server', format('SET LOCAL lc_monetary = %L; %s', monetary, sample);
        EXCEPTION WHEN invalid_parameter_value THEN
            on_target := NULL;
        END;
        IF on_target IS DISTINCT FROM on_source THEN
            RAISE EXCEPTION 'index "%" holds money, and the source reads money by the locale %, which the target''s server %',
                with_money, monetary, CASE WHEN on_target IS NULL THEN 'lacks' ELSE 'defines differently' END
                USING ERRCODE = 'invalid_parameter_value',
                      HINT = 'Install the source''s locale on the target''s server, or have the index hold the amount as numeric.';
        END IF;
    END IF;

    -- The functions of every link share the server's sessions, also those of links made earlier.
    FOR routine IN
        SELECT p.oid FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
        WHERE arguments -> 'links' ? n.nspname AND arguments -> 'functions' ? p.proname
          AND EXISTS (SELECT FROM unnest(p.proconfig) setting WHERE setting ^@ 'lc_monetary=' AND setting <> 'lc_monetary=' || monetary)
    LOOP
        EXECUTE format('ALTER FUNCTION %s SET lc_monetary = %L', routine, monetary);
    END LOOP;
    PERFORM set_config('pgrank.link_monetary', monetary, true);
END
$$
