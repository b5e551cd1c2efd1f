DO $$
DECLARE
    publication name := current_setting('pgrank.publication');
    member record;
BEGIN
    SELECT r.oid, c.relnamespace::regnamespace AS schema, c.relname INTO member
    FROM pg_publication p
    JOIN pg_publication_rel r ON r.prpubid = p.oid
    JOIN pg_class c ON c.oid = r.prrelid
    WHERE p.pubname = publication AND c.oid = current_setting('pgrank.table')::oid;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    BEGIN
        EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s.%I', publication, member.schema, member.relname);
    EXCEPTION WHEN undefined_object OR undefined_table THEN
        NULL; -- Another session has just removed, dropped or renamed it.
    END;
    IF EXISTS (SELECT FROM pg_publication_rel WHERE oid = member.oid) THEN
        RAISE EXCEPTION 'table %.% was renamed while we waited for its lock', member.schema, quote_ident(member.relname)
            USING ERRCODE = 'lock_not_available';
    END IF;
END
$$
