-- Has PostgreSQL parse an index's query.
CREATE FUNCTION {{fn}}parsed(timestamptz) RETURNS void
LANGUAGE sql BEGIN ATOMIC
    SELECT * FROM ({{whole_query}}) q;
END;
