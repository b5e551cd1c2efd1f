-- Dropping an index, inside the caller's transaction.

CREATE OR REPLACE FUNCTION pgrank.drop_index(name text, if_exists boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    index_name text := pgrank.take_up(name, coalesce(if_exists, false));
    others text;
BEGIN
    IF index_name IS NULL THEN
        RETURN;
    END IF;
    -- The position first: the daemon locks it before anything else of the index.
    DELETE FROM pgrank.positions p WHERE p.name = index_name;
    DELETE FROM pgrank.indexes i WHERE i.name = index_name;
    PERFORM pgrank.drop_objects(index_name);
    BEGIN
        EXECUTE format('DROP SCHEMA IF EXISTS %I', index_name);
    EXCEPTION WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS others = PG_EXCEPTION_DETAIL;
        PERFORM pgrank.refuse_dependents(index_name, others);
    END;
END
$$;
