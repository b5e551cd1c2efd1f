-- What the catalog records of the index, so that a dump of this schema alone can be adopted.
CREATE OR REPLACE FUNCTION {{schema}}._definition() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN {{definition}}::jsonb;
