-- Updates one row at a time, and commits after every so many.
CREATE PROCEDURE write_backlog(ids bigint[], scores bigint[], per_transaction bigint)
LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1..cardinality(ids) LOOP
        UPDATE players SET score = scores[i] WHERE id = ids[i];
        IF i % per_transaction = 0 THEN
            COMMIT;
        END IF;
    END LOOP;
END
$$
