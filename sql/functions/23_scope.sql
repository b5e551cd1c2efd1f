-- Turns a layout into the scope that the templates are rendered in.

-- The comparison operators of a type's default B-tree class. They are qualified, since under our
-- search_path an extension's type, such as citext, would silently compare as something else.
CREATE OR REPLACE FUNCTION pgrank.operators(type regtype) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT jsonb_object_agg(symbol, coalesce((
               SELECT format('OPERATOR(%s.%s)', o.oprnamespace::regnamespace, o.oprname)
               FROM pg_opclass c
               JOIN pg_am am ON am.oid = c.opcmethod AND am.amname = 'btree'
               JOIN pg_amop a ON (a.amopfamily, a.amoplefttype, a.amoprighttype) = (c.opcfamily, c.opcintype, c.opcintype)
               JOIN pg_operator o ON o.oid = a.amopopr
               WHERE c.opcdefault AND c.opcintype = type AND a.amopstrategy = strategy
                 AND o.oprnamespace <> 'pg_catalog'::regnamespace), symbol))
    FROM unnest('{<, <=, =, >=, >}'::text[]) WITH ORDINALITY s (symbol, strategy));

-- Completes columns, outputs or terms with all that templates use of the column behind each.
CREATE OR REPLACE FUNCTION pgrank.scope_items(items jsonb, index_name text, layout jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
    SELECT coalesce(jsonb_agg(term || jsonb_build_object('term', jsonb_build_array(term)) ORDER BY n), '[]')
    FROM jsonb_array_elements(items) WITH ORDINALITY i (item, n)
    JOIN jsonb_array_elements(layout -> 'columns') held ON held -> 'source' = item -> 'source',
    LATERAL (SELECT held || item AS facts, held ->> 'base_type' IN ('smallint', 'integer', 'bigint') AS is_integer) f,
    LATERAL (SELECT facts || jsonb_build_object(
        'n', n,
        'identifier', quote_ident(facts ->> 'name'),
        'argument_type', CASE WHEN is_integer THEN 'bigint' ELSE facts ->> 'base_type' END,
        -- A domain over an enum has no operators of its own.
        'cast', CASE WHEN (facts -> 'is_domain')::boolean AND NOT is_integer THEN '::' || (facts ->> 'base_type') ELSE '' END,
        'collate', coalesce(' COLLATE ' || CASE
            WHEN facts ->> 'collation' = 'pg_catalog."default"' AND layout ->> 'locale' IS NOT NULL
            THEN format('%I._default', index_name) ELSE facts ->> 'collation' END, ''),
        'direction', pgrank.term_direction(facts, false),
        'operators', pgrank.operators(CASE WHEN (facts -> 'nullable')::boolean THEN 'anyarray' ELSE facts ->> 'base_type' END::regtype)
    ) AS term) t);

-- The terms that can still decide an order after the earlier ones. Every list keeps at least one.
CREATE OR REPLACE FUNCTION pgrank.deciding_terms(terms jsonb, earlier jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT coalesce(jsonb_agg(term ORDER BY n), jsonb_build_array(terms -> -1))
    FROM (SELECT term, n, row_number() OVER (PARTITION BY term -> 'source', term -> 'collation' ORDER BY n) AS occurrence
          FROM jsonb_array_elements(earlier || terms) WITH ORDINALITY t (term, n)) t
    WHERE occurrence = 1 AND n > jsonb_array_length(earlier));

-- Whether values that compare equal are sure to be identical, unlike 1.0 and 1.00.
CREATE OR REPLACE FUNCTION pgrank.equal_is_identical(held jsonb) RETURNS boolean
LANGUAGE sql STABLE
RETURN (held ->> 'base_type')::regtype = ANY ('{bool, int2, int4, int8, date, timestamp, timestamptz, uuid, text, varchar}'::regtype[])
   AND coalesce((SELECT collisdeterministic FROM pg_collation WHERE oid = to_regcollation(held ->> 'collation')), true)
    OR (SELECT typtype = 'e' FROM pg_type WHERE oid = (held ->> 'base_type')::regtype);

CREATE OR REPLACE FUNCTION pgrank.scope(index_name text, layout jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    part jsonb := layout -> 'partition_by';
    -- by_value and count_between search the first order column, so it stays even if it decides nothing.
    lead jsonb := jsonb_build_array(layout -> 'order_by' -> 0);
    ordering jsonb := CASE WHEN part @> jsonb_build_array(jsonb_build_object('source', lead -> 0 -> 'source', 'collation', lead -> 0 -> 'collation'))
                           THEN lead ELSE '[]' END
                      || pgrank.deciding_terms(layout -> 'order_by', part);
    tie jsonb := pgrank.deciding_terms((layout -> 'tie_break') || (layout -> 'key'), part || ordering);
    sort jsonb := part || ordering || tie;
    bucket_size integer := layout -> 'bucket_size';
    scope jsonb;
BEGIN
    SELECT jsonb_object_agg(list, pgrank.scope_items(items, index_name, layout)) INTO scope
    FROM (VALUES
        ('columns', layout -> 'columns'),
        ('sorted', (SELECT jsonb_agg(c) FROM jsonb_array_elements(layout -> 'columns') c
                    WHERE sort @> jsonb_build_array(jsonb_build_object('source', c -> 'source')))),
        ('outputs', (SELECT jsonb_agg(o || jsonb_build_object('from_bucket', pgrank.equal_is_identical(c)
                                          AND part @> jsonb_build_array(jsonb_build_object('source', c -> 'source'))) ORDER BY n)
                     FROM jsonb_array_elements(layout -> 'outputs') WITH ORDINALITY l (o, n)
                     JOIN jsonb_array_elements(layout -> 'columns') c ON c -> 'source' = o -> 'source')),
        ('identity', layout -> 'identity'),
        ('key', layout -> 'key'),
        ('given', part || (layout -> 'order_by')),  -- the arguments of rank_for
        ('partition', part),
        ('lead', lead),
        ('order', ordering),
        ('tie', tie),                               -- the tie-break and the key
        ('tie_lead', jsonb_build_array(tie -> 0)),
        ('value', part || ordering),                -- equal for the entries of one tie
        ('within', ordering || tie),                -- the order within a partition
        ('sort', sort)) l (list, items);

    RETURN scope || jsonb_build_object(
        'schema', quote_ident(index_name),
        'index_name', quote_literal(index_name),
        'ids', quote_literal(format('%I._ids', index_name)),
        'entry_table', quote_literal(format('%I._entry', index_name)),
        'kinds', (SELECT jsonb_agg(jsonb_build_object('kind', k, 'at_start', k = 0, 'at_value', k = 1, 'in_tie', k = 2))
                  FROM generate_series(0, 2) k),
        'partitioned', part <> '[]',
        'any_nullable', scope -> 'sort' @> '[{"nullable": true}]',
        'key_is_identity', layout -> 'key' = layout -> 'identity',
        'order_terms', jsonb_array_length(ordering),
        'lead_type', scope -> 'lead' -> 0 -> 'argument_type',
        'size_name', pgrank.unused_name('size', ARRAY(SELECT t ->> 'name' FROM jsonb_array_elements(part) t)),
        'own_collation', layout ->> 'locale' IS NOT NULL,
        'locale', quote_literal(layout -> 'locale' ->> 'name'),
        'locale_provider', CASE layout -> 'locale' ->> 'provider' WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
        'bucket_size', bucket_size,
        'bucket_max', 2 * bucket_size,
        'bucket_min', greatest(bucket_size / 4, 1),
        'fanout', layout -> 'fanout');
END
$$;
