-- Stores the fields of Waits, which are $1 to $4 in their order.
INSERT INTO pgrank.waits (by_name, for_all, noted)
SELECT coalesce(jsonb_object_agg(name, reason) FILTER (WHERE reason <> ''), '{}'), nullif($4::text, ''), now()
FROM (SELECT name, coalesce($1::jsonb ->> name, CASE WHEN state = 'ready' AND capture = 'wal' THEN $2::text
                                                     WHEN state IN ('pending', 'building', 'stale') THEN $3::text END) AS reason
      FROM pgrank.consumers) c
ON CONFLICT (singleton) DO UPDATE SET by_name = excluded.by_name, for_all = excluded.for_all, noted = excluded.noted
