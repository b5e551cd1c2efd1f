-- The players in the JSON array $1 whose motto is not that of their seat.
SELECT ARRAY(
    SELECT p.id
    FROM jsonb_array_elements($1::text::jsonb) cached, jsonb_populate_record(NULL::public.players, nullif(cached, 'null')) p
    WHERE p.motto IS DISTINCT FROM public.motto(p.seat))
