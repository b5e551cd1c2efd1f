DO $$
BEGIN
    -- Where there is none, even IF EXISTS would need a transaction that may write.
    IF EXISTS (SELECT FROM pg_publication WHERE pubname = current_setting('pgrank.publication')::name) THEN
        EXECUTE format('DROP PUBLICATION IF EXISTS %I', current_setting('pgrank.publication'));
    END IF;
END
$$
