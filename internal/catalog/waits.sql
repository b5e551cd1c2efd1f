-- Stores the fields of Waits, which are $1 to $3 in their order.
INSERT INTO pgrank.waits (by_name, for_all, noted)
SELECT coalesce(jsonb_object_agg(name, reason) FILTER (WHERE reason <> ''), '{}'), nullif($3::text, ''), now()
FROM (SELECT name, coalesce($1::jsonb ->> name, CASE WHEN state = 'ready' AND capture = 'wal' THEN $2::text END) AS reason
      FROM pgrank.consumers) c
ON CONFLICT (singleton) DO UPDATE SET by_name = excluded.by_name, for_all = excluded.for_all, noted = excluded.noted
