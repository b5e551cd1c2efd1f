-- Stores the fields of Waits, which are $1 to $3 in their order. A replacement's reason is shown under the name of
-- its index, unless the version in service has one.
INSERT INTO pgrank.waits (by_name, for_all, noted)
SELECT coalesce(jsonb_object_agg(name, reason), '{}'), nullif($3::text, ''), now()
FROM (SELECT DISTINCT ON (1) CASE kind WHEN 'index' THEN pgrank.public_name(name) ELSE name END AS name, reason
      FROM pgrank.consumers, coalesce($1::jsonb ->> name, CASE WHEN state = 'ready' AND capture = 'wal' THEN $2::text END) reason
      WHERE reason <> ''
      ORDER BY 1, layout #>> '{version, replaces}' NULLS FIRST) c
ON CONFLICT (singleton) DO UPDATE SET by_name = excluded.by_name, for_all = excluded.for_all, noted = excluded.noted
