-- A layout is a definition resolved against a source table: all that an index's SQL is made from.
--
--   columns     [{column, source, type, base_type, is_domain, collation, nullable}]  what _entry holds
--   outputs     [{name, source}]                                     the ranked row after its ranks
--   identity, key, partition_by, order_by, tie_break
--               [{name, source, collation, descending, nulls_first}]  terms; see 11_terms.sql
--   locale      the source database's default collation, where it is not the target's
--   bucket_size, fanout
--
-- The identity is how the stream names a row. It is the key, unless the table's replica identity
-- is another index.

-- The entry columns: the key, the --select items, then the other columns that the lists name.
CREATE OR REPLACE FUNCTION pgrank.plan_outputs(definition jsonb, key jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    reserved CONSTANT text[] := '{rank, dense_rank, row_number}';
    outputs jsonb := '[]';
    item jsonb;
    same_name jsonb;
BEGIN
    FOR item IN
        -- A key column with a reserved name goes by the name that --select gives it.
        (SELECT coalesce((SELECT s FROM jsonb_array_elements(definition -> 'select') s
                          WHERE s ->> 'source' = k AND k = ANY (reserved) LIMIT 1),
                         jsonb_build_object('name', k, 'source', k))
         FROM jsonb_array_elements_text(key) k)
        UNION ALL
        SELECT jsonb_array_elements(definition -> 'select')
        UNION ALL
        SELECT jsonb_build_object('name', t -> 'name', 'source', t -> 'name')
        FROM jsonb_array_elements((definition -> 'partition_by') || (definition -> 'order_by') || (definition -> 'tie_break')) t
        WHERE NOT definition -> 'select' @> jsonb_build_array(jsonb_build_object('name', t -> 'name'))
    LOOP
        same_name := (SELECT o FROM jsonb_array_elements(outputs) o WHERE o -> 'name' = item -> 'name');
        IF item ->> 'name' = ANY (reserved) THEN
            PERFORM pgrank.refuse('reserved_name', format('an entry column cannot be named "%s", which is a column of every ranked row', item ->> 'name'),
                format('Rename it with --select ''%I AS source_%s'', and use that name in the other lists.', item ->> 'source', item ->> 'name'));
        ELSIF same_name IS NULL THEN
            outputs := outputs || item;
        ELSIF same_name <> item THEN
            PERFORM pgrank.refuse('duplicate_column', format('two entry columns are named "%s"', item ->> 'name'),
                'Give one of them another name with AS.');
        END IF;
    END LOOP;
    RETURN outputs;
END
$$;

CREATE OR REPLACE FUNCTION pgrank.plan_terms(terms jsonb, outputs jsonb, source jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    planned jsonb := '[]';
    term jsonb;
    held jsonb;
BEGIN
    FOR term IN SELECT jsonb_array_elements(terms) LOOP
        held := pgrank.plan_column(source, (SELECT o ->> 'source' FROM jsonb_array_elements(outputs) o WHERE o -> 'name' = term -> 'name'));
        PERFORM pgrank.check_orderable(held, term ->> 'collation');
        planned := planned || jsonb_build_object(
            'name', term -> 'name',
            'source', held -> 'source',
            'collation', coalesce(term ->> 'collation', held ->> 'collation'),
            'descending', term -> 'descending',
            'nulls_first', coalesce(term ->> 'nulls_first', term ->> 'descending')::boolean);
    END LOOP;
    RETURN planned;
END
$$;

-- Ascending terms for source columns, under the names that the outputs give them.
CREATE OR REPLACE FUNCTION pgrank.plan_key(names jsonb, outputs jsonb, source jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT jsonb_agg(jsonb_build_object(
               'name', (SELECT o -> 'name' FROM jsonb_array_elements(outputs) o WHERE o ->> 'source' = name LIMIT 1),
               'source', name,
               'collation', source -> 'columns' -> name -> 'collation',
               'descending', false,
               'nulls_first', false) ORDER BY n)
    FROM jsonb_array_elements_text(names) WITH ORDINALITY k (name, n));

CREATE OR REPLACE FUNCTION pgrank.plan_layout(definition jsonb, source jsonb, bucket_size integer, fanout integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key jsonb := coalesce(nullif(source -> 'primary_key', 'null'), source -> 'identity_index');
    identity jsonb := CASE WHEN source ->> 'replica_identity' = 'i' THEN source -> 'identity_index' ELSE key END;
    outputs jsonb;
    layout jsonb;
    terms integer;
BEGIN
    PERFORM pgrank.check_table(source, (definition -> 'bypass_rls')::boolean);
    IF bucket_size NOT BETWEEN 2 AND 1024 OR fanout NOT BETWEEN 4 AND 256 THEN
        PERFORM pgrank.refuse('invalid_parameter_value', 'pgrank.bucket_size or pgrank.fanout is out of range',
            'The first may be 2 to 1024, and the second 4 to 256.');
    END IF;
    terms := jsonb_array_length(key || (definition -> 'partition_by') || (definition -> 'order_by') || (definition -> 'tie_break'));
    IF terms > 31 OR jsonb_array_length(definition -> 'select') > 500 THEN
        PERFORM pgrank.refuse('too_many_columns', 'the definition names too many columns',
            'The key, --partition-by, --order-by and --tie-break may have 31 between them, and --select 500.');
    END IF;

    outputs := pgrank.plan_outputs(definition, key);
    layout := jsonb_build_object(
        'columns', (
            SELECT jsonb_agg(pgrank.plan_column(source, name) || jsonb_build_object('column', 'c' || n) ORDER BY n)
            FROM (SELECT name, row_number() OVER (ORDER BY min(place)) AS n
                  FROM jsonb_array_elements_text(jsonb_path_query_array(outputs, '$[*].source') || identity) WITH ORDINALITY c (name, place)
                  GROUP BY name) c),
        'outputs', outputs,
        'identity', pgrank.plan_key(identity, outputs, source),
        'key', pgrank.plan_key(key, outputs, source),
        'partition_by', pgrank.plan_terms(definition -> 'partition_by', outputs, source),
        'order_by', pgrank.plan_terms(definition -> 'order_by', outputs, source),
        'tie_break', pgrank.plan_terms(definition -> 'tie_break', outputs, source),
        'locale', nullif(source -> 'locale', pgrank.describe('pgrank.indexes'::regclass) -> 'locale'),
        'bucket_size', bucket_size,
        'fanout', fanout);

    IF jsonb_array_length(layout -> 'partition_by')
       > (SELECT count(DISTINCT t -> 'source') FROM jsonb_array_elements(layout -> 'partition_by') t) THEN
        PERFORM pgrank.refuse('duplicate_column', '--partition-by names a column twice', 'Name it once.');
    END IF;
    RETURN layout;
END
$$;
