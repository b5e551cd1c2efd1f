-- The consumer in service that is named $1, of the kind $2 if that is not empty, or the one with the ID $3.
-- If both are NULL, every version of every consumer. The columns are named as the fields of Consumer.
--
-- Commands that only read never upgrade, so this must work on the catalog of every release.
WITH wanted AS MATERIALIZED (SELECT CASE WHEN $1::text IS NOT NULL THEN pgrank.find_consumer($1, nullif($2, ''), false) ELSE $3::text END AS name)
SELECT i.name AS id, public.name, i.kind, i.source_table AS "table", i.capture, i.state, coalesce(i.error, '') AS error,
       coalesce((i.layout #> '{version, number}')::integer, 1) AS version, coalesce(i.layout #>> '{version, replaces}', '') AS replaces,
       coalesce(r.state, '') AS replacement, coalesce(r.error, '') AS replacement_error,
       i.layout @? '$.names[*] ? (@.kind != "column")' AS names_objects,
       coalesce(p.lsn, '0/0') AS position, p.poll, coalesce(s.position, '') AS "offset", coalesce(p.writer::text, '') AS writer,
       coalesce(p.last_commit, '0/0') AS last_commit, coalesce(p.last_commit_at, never) AS last_commit_at,
       coalesce(p.current_as_of, never) AS current_as_of, coalesce(i.filled_as_of, never) AS filled_as_of,
       coalesce(p.reconciled_as_of, never) AS reconciled_as_of, coalesce(p.wanted_as_of, never) AS wanted_as_of,
       coalesce(p.postponed_as_of, never) AS postponed_as_of,
       coalesce(i.lineage, '') AS lineage, i.table_oid, i.partitions, coalesce(i.fingerprint, '') AS fingerprint,
       held.columns, i.definition @> '{"columns": null}' AS every_column,
       ARRAY(SELECT array_position(held.columns, k ->> 'name') - 1
             FROM jsonb_array_elements(i.layout -> 'identity') k) AS identity,
       ARRAY(SELECT c ->> 'source' FROM jsonb_path_query(i.layout, '$.columns[*] ? (@.role == "generated")') c) AS generated,
       coalesce(i.layout -> 'stamp' ->> 'name', '') AS stamp,
       ARRAY(SELECT g ->> 'name' FROM jsonb_array_elements(i.definition -> 'group_by') g) AS group_by
FROM pgrank.consumers i
JOIN pgrank.positions p USING (name)
CROSS JOIN LATERAL (SELECT CASE WHEN i.kind = 'index' THEN regexp_replace(i.name, '^pg_.{8}_', '') ELSE i.name END AS name) public
JOIN pgrank.status s ON s.name = public.name
LEFT JOIN pgrank.consumers r ON r.name ^@ 'pg_' AND r.layout #>> '{version, replaces}' = i.name,
CAST('0001-01-01 00:00Z' AS timestamptz) never,
LATERAL (SELECT ARRAY(SELECT c ->> 'source' FROM jsonb_path_query(i.layout, '$.columns[*] ? (@.role == "held")') c) AS columns) held
WHERE coalesce(i.name = (SELECT name FROM wanted), true)
  AND (SELECT count(*) FROM wanted) = 1  -- raises for an unknown name even if there are no consumers
ORDER BY public.name COLLATE "C", version
