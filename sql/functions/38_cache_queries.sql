-- The queries that a cache runs on the source, where its table has the given name. A row is the held
-- columns and then the generated ones.
--
--   sample     about $1 percent of the rows
--   blocks     those from the block $1 up to the block $2, in every partition
--   lookup     those that have the keys in the JSON array $1, each after its key's place there, from 0
--   generate   the generated columns for each JSON object of inputs in the array $1
--   inputs     the names in such an object
--   schemas    those of users' functions and types in `generate`. With any, it runs under the user's search_path.
CREATE OR REPLACE FUNCTION pgrank.cache_queries(layout jsonb, table_name text) RETURNS jsonb
LANGUAGE sql STABLE AS $body$
    WITH planned AS (
        SELECT * FROM ROWS FROM (jsonb_to_recordset(layout -> 'columns') AS (
            source text, role text, type text, base_type text, "collation" text, equals text, formula text, inputs jsonb)) WITH ORDINALITY)
    SELECT jsonb_build_object(
        'relation', table_name,
        'sample', format('SELECT %s FROM %s t TABLESAMPLE BERNOULLI ($1::float4) REPEATABLE (0)', row_list, table_name),
        'blocks', format('SELECT %s FROM %s t WHERE t.ctid >= $1::tid AND t.ctid < $2::tid', row_list, table_name),
        'lookup', format('SELECT given.place - 1, t.* FROM jsonb_array_elements($1::jsonb) WITH ORDINALITY given (key, place),
                          LATERAL (SELECT %s FROM %s t WHERE %s LIMIT 1) t', row_list, table_name, has_key),
        'generate', format('SELECT g.* FROM pg_catalog.json_array_elements($1::pg_catalog.json) WITH ORDINALITY given (cells, place),
                            LATERAL (SELECT %s FROM (SELECT %s OFFSET 0) t) g ORDER BY given.place', formulas, input_list),
        'inputs', inputs,
        'schemas', ARRAY(
            SELECT DISTINCT pgrank.parse_name(m[1])
            FROM planned p, regexp_matches(concat_ws(' ', p.formula, p.type), format('''[^'']*''|(%1$s)[.]|%1$s', pgrank.identifier_pattern()), 'g') m
            WHERE m[1] <> 'pg_catalog' AND (p.role = 'generated' OR inputs ? p.source)))
    FROM (SELECT string_agg(format('t.%I', source), ', ' ORDER BY role = 'generated', ordinality) FROM planned) r (row_list),
         (SELECT string_agg(format('t.%I %s (given.key ->> %s)::%s', source, equals, k.n - 1, base_type), ' AND ')
          FROM jsonb_array_elements(layout -> 'identity') WITH ORDINALITY k (part, n) JOIN planned ON source = k.part ->> 'name') k (has_key),
         (SELECT string_agg(format('(%s)::%s', formula, type), ', ' ORDER BY ordinality) FROM planned WHERE role = 'generated') f (formulas),
         (SELECT string_agg(format('(given.cells OPERATOR(pg_catalog.->>) %L)::%s%s AS %1$I', source, type, ' COLLATE ' || "collation"), ', '), jsonb_agg(source)
          FROM planned p WHERE EXISTS (SELECT FROM planned g WHERE g.inputs ? p.source)) i (input_list, inputs)
$body$;
