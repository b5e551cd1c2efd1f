-- A comparison reads the rows through a B-tree, and misses any that a damaged one has lost.
-- Needs in scope: input_table
-- Needs in SQL: source_rows, a bigint
IF (SELECT count(*) FROM {{input_table}}) <> source_rows THEN
    RAISE EXCEPTION 'the side tables do not hold as many rows as the source' USING ERRCODE = 'data_corrupted';
END IF;
