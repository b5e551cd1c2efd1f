-- Recomputes an index inside the caller's transaction, with no daemon or slot. Expressions are
-- computed under the settings that the daemon's sessions have.
CREATE OR REPLACE FUNCTION pgrank.refresh_for(session jsonb, name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off SET jit = off
SET timezone = 'UTC' SET datestyle = 'ISO, YMD' SET intervalstyle = postgres SET extra_float_digits = 3 SET bytea_output = hex
SET lc_monetary = 'C' SET xmloption = content SET array_nulls = on SET standard_conforming_strings = on
SET quote_all_identifiers = off SET transform_null_equals = off SET timezone_abbreviations = 'Default' AS $$
DECLARE
    index_name text := pgrank.take_up(name);
    source jsonb;
BEGIN
    SET LOCAL timezone_abbreviations TO DEFAULT;
    PERFORM pgrank.require_source('Use "replicator index rebuild".');
    -- What a daemon has yet to apply may be in the rows read here, so it must compare before it writes again.
    PERFORM pgrank.demote(index_name, NULL, false, NULL);

    SELECT pgrank.describe_for(session, coalesce(to_regclass(i.source_table), i.table_oid)) INTO source FROM pgrank.indexes i WHERE i.name = index_name;
    PERFORM pgrank.refit(index_name, source);
    PERFORM pgrank.run_template(t.body, pgrank.scope(i.name, i.layout) || jsonb_build_object('stored', false, 'relation', source -> 'name'), t.name)
    FROM pgrank.indexes i, pgrank.templates t WHERE i.name = index_name AND t.name = 'scripts/refresh';

    UPDATE pgrank.indexes i SET state = 'stale', error = 'pgrank.refresh recomputed it' WHERE i.name = index_name;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.refresh(name text) RETURNS void
LANGUAGE sql
RETURN pgrank.refresh_for(pgrank.session(), name);
