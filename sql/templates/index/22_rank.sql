-- The public rank_of, for the other functions that start from a key. They must not mix two versions.
CREATE OR REPLACE FUNCTION {{fn}}rank_of({{#key , }}{{argument_type}}{{/key}}) RETURNS SETOF {{own}}row
LANGUAGE plpgsql STABLE ROWS 1 AS $body$
{{> find_key}}
    IF NOT FOUND THEN
        RETURN;
    END IF;
    {{> rank_entry}}
END
$body$;
