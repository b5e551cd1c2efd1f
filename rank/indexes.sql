-- The index named $1, or all of them if that is NULL, with columns named as the fields of Index.
WITH wanted AS MATERIALIZED (SELECT CASE WHEN $1::text IS NOT NULL THEN pgrank.find_index($1) END AS name)
SELECT i.name, i.source_table AS "table", i.capture, i.state, coalesce(i.error, '') AS error,
       coalesce(p.lsn, '0/0') AS position, p.current_as_of, coalesce(p.writer::text, '') AS writer,
       coalesce(i.lineage, '') AS lineage, i.table_oid, coalesce(i.fingerprint, '') AS fingerprint,
       held.columns,
       ARRAY(SELECT c ->> 'source' FROM jsonb_path_query(i.layout, '$.columns[*] ? (@.role == "generated")') c) AS generated,
       ARRAY(SELECT array_position(held.columns, k ->> 'name') - 1
             FROM jsonb_array_elements(i.layout -> 'identity') k) AS identity
FROM pgrank.indexes i
JOIN pgrank.positions p USING (name),
LATERAL (SELECT ARRAY(SELECT c ->> 'source' FROM jsonb_path_query(i.layout, '$.columns[*] ? (@.role == "held")') c) AS columns) held
WHERE coalesce(i.name = (SELECT name FROM wanted), true)
  AND (SELECT count(*) FROM wanted) = 1  -- raises for an unknown name even if there are no indexes
ORDER BY i.name
