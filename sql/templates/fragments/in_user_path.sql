-- Opens the body of a function whose statement can call users' functions. They look their names up in
-- this search_path. The statement does not: its names are bound now, under the pinned one.
-- Needs in scope: search_path
-- Needs in SQL: a CREATE FUNCTION before it; END after the body
SET search_path = {{search_path}}
BEGIN ATOMIC
