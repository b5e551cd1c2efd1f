-- A table of a thousand rows that nobody writes to, in so many partitions, or with zero in none.
CREATE PROCEDURE make_quiet_table(name text, partitions integer) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %I (id bigint PRIMARY KEY, score bigint NOT NULL) %s', name, CASE WHEN partitions > 0 THEN 'PARTITION BY LIST (id)' END);
    FOR id IN 1..partitions LOOP
        EXECUTE format('CREATE TABLE %I PARTITION OF %I FOR VALUES IN (%s)', name || '_' || id, name, id);
    END LOOP;
    EXECUTE format('INSERT INTO %I SELECT id, id FROM generate_series(1, 1000) id', name);
END
$$
