-- Makes the B-trees of an input that an unfinished first build has left rows in. If one of those is too long, this
-- starts again with the B-trees in place, so that they refuse such a row as it comes.
-- Needs in scope: fn, input_table
-- Needs in SQL: a PL/pgSQL block
BEGIN
    PERFORM {{fn}}index();
EXCEPTION WHEN program_limit_exceeded THEN
    TRUNCATE {{input_table}};  -- CREATE INDEX would still read deleted rows
    PERFORM {{fn}}index();
END;
