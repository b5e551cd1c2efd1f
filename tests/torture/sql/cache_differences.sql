-- A few of the rows that are in only one of the table and the JSON array $1.
WITH cached AS (SELECT jsonb_array_elements($1::text::jsonb)), stored AS (SELECT to_jsonb(p) FROM public.players p)
SELECT ARRAY(
    (SELECT left('only in the cache: ' || r::text, 200) FROM (TABLE cached EXCEPT ALL TABLE stored) d (r) LIMIT 5)
    UNION ALL
    (SELECT left('only in the table: ' || r::text, 200) FROM (TABLE stored EXCEPT ALL TABLE cached) d (r) LIMIT 5))
