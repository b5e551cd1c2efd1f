-- The side tables hold base types, without modifiers or domains. They hold an enum, or an array of one, as text
-- unless they have to order it or return it. So widening a varchar changes nothing that is stored, and our copy
-- of a column is never in the way of ALTER DOMAIN or DROP TYPE. A column then has
--
--   declared   the type that the user's expressions must see, where that is not the stored one
--   labels     those of an enum that is stored as text

-- `needed` are the enums that are stored as such, and `kept` the columns that keep their declared types.
-- Only a user's function or operator can tell a domain from its base type.
CREATE OR REPLACE FUNCTION pgrank.bare_columns(columns jsonb, needed jsonb, kept jsonb, sees_domains boolean) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(jsonb_agg(CASE WHEN kept ? (c ->> 'column') THEN c ELSE c
               || jsonb_build_object('type', c -> 'base_type', 'is_domain', false)
               || CASE WHEN c ->> 'role' = 'generated' AND c -> 'type' <> c -> 'base_type'  -- its type can round its value
                       THEN jsonb_build_object('formula', format('(%s)::%s', c ->> 'formula', c ->> 'type')) ELSE '{}' END
               || CASE WHEN e.oid IS NOT NULL AND c ->> 'role' = 'held' AND NOT needed ? (c ->> 'base_type')
                       THEN jsonb_build_object('type', as_text, 'base_type', as_text, 'declared', c -> 'base_type', 'labels', pgrank.make_up(e.oid)) ELSE '{}' END
               || CASE WHEN sees_domains AND c ? 'source' AND (c -> 'is_domain')::boolean
                       THEN jsonb_build_object('declared', c -> 'type') ELSE '{}' END END ORDER BY n), '[]')
    FROM jsonb_array_elements(columns) WITH ORDINALITY l (c, n)
    LEFT JOIN pg_type e ON e.typtype = 'e' AND to_regtype(c ->> 'base_type') IN (e.oid, e.typarray),
         LATERAL (SELECT CASE WHEN to_regtype(c ->> 'base_type') = e.oid THEN 'text' ELSE 'text[]' END) s (as_text));

-- A planned layout with base types, but for the outputs that are named.
CREATE OR REPLACE FUNCTION pgrank.bare_layout(layout jsonb, kept_outputs text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    inputs CONSTANT jsonb := layout -> 'inputs';
    needed CONSTANT jsonb := jsonb_path_query_array(
        pgrank.with_columns((layout -> 'outputs') || coalesce(layout -> 'identity', '[]') || (
            SELECT coalesce(jsonb_agg(jsonb_build_object('column', o)), '[]') FROM jsonb_path_query(layout, '$.aggregates[*].operand') o), layout)
        || (SELECT coalesce(jsonb_agg(k), '[]') FROM jsonb_array_elements(inputs) i, jsonb_array_elements(pgrank.with_columns(i -> 'identity', i)) k),
        '$[*].base_type');
    sees_domains CONSTANT boolean := EXISTS (SELECT FROM pgrank.all_mentions(layout) m WHERE m.kind = 'function') OR strpos((layout - 'request')::text, 'OPERATOR(') > 0;
BEGIN
    RETURN layout || jsonb_build_object('columns', pgrank.bare_columns(layout -> 'columns', needed,
        jsonb_path_query_array(layout, '$.outputs[*] ? (@.name == $names[*]).column', jsonb_build_object('names', kept_outputs)), sees_domains))
        || CASE WHEN inputs IS NULL THEN '{}' ELSE jsonb_build_object('inputs', to_jsonb(ARRAY(
               SELECT i || jsonb_build_object('columns', pgrank.bare_columns(i -> 'columns', needed, '[]', sees_domains))
               FROM jsonb_array_elements(inputs) i))) END;
END
$$;

-- The outputs of a planned layout that an earlier one stores with the same modifier or domain, as the first release did.
CREATE OR REPLACE FUNCTION pgrank.declared_outputs(planned jsonb, earlier jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(
    SELECT o ->> 'name'
    FROM jsonb_array_elements(pgrank.with_columns(planned -> 'outputs', planned)) o
    JOIN jsonb_array_elements(pgrank.with_columns(earlier -> 'outputs', earlier)) e ON (e -> 'name', e -> 'type') = (o -> 'name', o -> 'type')
    WHERE o -> 'type' <> o -> 'base_type');
