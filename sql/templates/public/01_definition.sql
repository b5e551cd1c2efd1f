-- What the catalog records of the index, so that a dump without the catalog's rows can be adopted.
-- The view pgrank.unrecorded reads the literal out of the body.
CREATE OR REPLACE FUNCTION {{schema}}._definition() RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $body$SELECT {{definition}}::jsonb$body$;
