-- The consumer in service that is named $1, of the kind $2 if that is not empty, or the one with the ID $3.
-- If both are NULL, every version of every consumer. The columns are named as the fields of Consumer.
--
-- Commands that only read never upgrade, so this must work on the catalog of every release.
WITH wanted AS MATERIALIZED (SELECT CASE WHEN $1::text IS NOT NULL THEN pgrank.find_consumer($1, nullif($2, ''), false) ELSE $3::text END AS name)
SELECT i.name AS id, public.name, i.kind, inputs.list #>> '{0, Table}' AS "table", i.capture, i.state, coalesce(i.error, '') AS error,
       coalesce((i.layout #> '{version, number}')::integer, 1) AS version, coalesce(i.layout #>> '{version, replaces}', '') AS replaces,
       coalesce((i.layout #> '{version, format}')::integer, 1) AS format,
       coalesce(replace(r.state, 'stale', 'building'), '') AS replacement, CASE r.state WHEN 'failed' THEN r.error ELSE '' END AS replacement_error,
       -- A layout of version 1 gets its names while it is being followed.
       i.layout @? '$.names[*] ? (@.kind != "column")' OR i.kind = 'index' AND NOT i.layout ? 'names' AS names_objects,
       coalesce(p.lsn, '0/0') AS position, p.poll, coalesce(s.position, '') AS "offset", coalesce(p.writer::text, '') AS writer,
       coalesce(p.last_commit, '0/0') AS last_commit, coalesce(p.last_commit_at, never) AS last_commit_at,
       coalesce(p.current_as_of, never) AS current_as_of, coalesce(i.filled_as_of, never) AS filled_as_of,
       coalesce(p.reconciled_as_of, never) AS reconciled_as_of, coalesce(p.wanted_as_of, never) AS wanted_as_of,
       coalesce(p.postponed_as_of, never) AS postponed_as_of,
       coalesce(i.lineage, '') AS lineage,
       CASE WHEN i.fingerprint ^@ '{' THEN i.fingerprint::json
            ELSE json_build_object('digest', i.fingerprint, 'tables', json_build_array(json_build_object(
                'oid', i.table_oid::bigint, 'partitions', (SELECT json_object_agg(oid, '') FROM unnest(i.partitions) oid)))) END AS facts,
       inputs.list AS inputs, coalesce(i.layout -> 'views', '[]') AS views, on_query AS query,
       on_query AND NOT i.layout @> '{"routes": {"recomputes": false}}' AS recomputes,
       i.layout -> 'relations' AS relations, i.definition ? 'key' AND NOT on_query AS own_key,
       ARRAY(SELECT g ->> 'name' FROM jsonb_array_elements(CASE WHEN on_query THEN i.layout -> 'key' ELSE i.definition -> 'group_by' END) g) AS group_by
-- Each use of a stored layout would decompress it again.
FROM (SELECT name, kind, source_table, table_oid, capture, state, error, lineage, partitions, fingerprint, filled_as_of,
             definition, layout || '{}' AS layout
      FROM pgrank.consumers WHERE coalesce(name = (SELECT name FROM wanted), true) OFFSET 0) i
JOIN pgrank.positions p USING (name)
CROSS JOIN LATERAL (SELECT CASE WHEN i.kind = 'index' THEN regexp_replace(i.name, '^pg_.{8}_', '') ELSE i.name END AS name) public
JOIN pgrank.status s ON s.name = public.name
LEFT JOIN pgrank.consumers r ON r.name ^@ 'pg_' AND r.layout #>> '{version, replaces}' = i.name,
CAST('0001-01-01 00:00Z' AS timestamptz) never,
LATERAL (SELECT i.layout ? 'inputs' AS on_query) q,
LATERAL (
    SELECT jsonb_agg(jsonb_build_object(
               'Number', CASE WHEN on_query THEN n ELSE 0 END, 'Given', input -> 'table', 'OID', input -> 'oid',
               'Table', coalesce(i.layout -> 'table_names' -> (n::integer - 1), input -> 'table'),
               'Columns', jsonb_path_query_array(held, '$[*].source'),
               -- The columns of a cache have no names of their own.
               'Identity', ARRAY(SELECT (SELECT place - 1 FROM jsonb_array_elements(held) WITH ORDINALITY h (c, place)
                                         WHERE coalesce(c -> 'column' = k -> 'column', c -> 'source' = k -> 'name'))
                                 FROM jsonb_array_elements(input -> 'identity') k),
               'Generated', jsonb_path_query_array(input, '$.columns[*] ? (@.role == "generated").source'),
               'Former', jsonb_path_query_array(input, '$.names[*] ? (@.kind == "column" && @.given != @.current).given')
                         || jsonb_path_query_array(i.layout, '$.relations[*] ? (@.name == $table).columns[*] ? (@.name != @.last).name', input),
               'EveryColumn', i.definition @> '{"columns": null}' OR input @> '{"every_column": true}',
               'Stamp', input -> 'stamp' -> 'name') ORDER BY n) AS list
    FROM jsonb_array_elements(coalesce(i.layout -> 'inputs', jsonb_build_array(
             i.layout || jsonb_build_object('table', i.source_table, 'oid', i.table_oid::bigint)))) WITH ORDINALITY l (input, n),
         jsonb_path_query_array(input, '$.columns[*] ? (@.role == "held")') held) inputs
WHERE (SELECT count(*) FROM wanted) = 1  -- raises for an unknown name even if there are no consumers
ORDER BY public.name COLLATE "C", version
