-- Warns of what the author of a new definition may not expect.
CREATE OR REPLACE FUNCTION pgrank.review_definition(definition jsonb, source jsonb, layout jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    term jsonb;
BEGIN
    FOR term IN
        SELECT t FROM jsonb_array_elements((definition -> 'order_by') || (definition -> 'tie_break')) t
        JOIN jsonb_array_elements(pgrank.with_columns(layout -> 'outputs', layout)) o ON o -> 'name' = t -> 'name'
        WHERE t @> '{"descending": true, "nulls_first": null}' AND (o -> 'nullable')::boolean
    LOOP
        RAISE WARNING 'column "%" can be NULL, and DESC ranks NULLs first', term ->> 'name'
            USING HINT = format('Write %I DESC NULLS LAST to rank them last.', term ->> 'name');
    END LOOP;
    PERFORM pgrank.review_stamp(source, layout -> 'stamp' ->> 'name');
    PERFORM pgrank.review_stamp(relation, input -> 'stamp' ->> 'name')
    FROM jsonb_array_elements(layout -> 'inputs') input JOIN jsonb_array_elements(source -> 'relations') relation ON relation -> 'oid' = input -> 'oid';
    PERFORM pgrank.review_money(source -> 'session', layout);
END
$$;
