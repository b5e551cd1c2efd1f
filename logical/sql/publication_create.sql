DO $$
DECLARE
    publication name := current_setting('pgrank.publication');
BEGIN
    IF EXISTS (SELECT FROM pg_publication WHERE pubname = publication) THEN
        RETURN;
    END IF;

    IF current_setting('server_version_num')::integer >= 180000 THEN
        -- Otherwise updates fail where a replica identity has a generated column.
        EXECUTE format('CREATE PUBLICATION %I WITH (publish_generated_columns = stored)', publication);
    ELSE
        EXECUTE format('CREATE PUBLICATION %I', publication);
    END IF;
EXCEPTION WHEN duplicate_object OR unique_violation THEN
    NULL; -- Another session has just created it.
END
$$
