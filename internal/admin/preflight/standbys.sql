-- The slots that synchronized_standby_slots lists and that no standby is reading, each with what is
-- wrong. It returns no row if nothing is listed, or before PostgreSQL 17.
SELECT coalesce(array_agg(format('%s, which %s', listed, problem) ORDER BY place) FILTER (WHERE problem IS NOT NULL), '{}')
FROM regexp_matches(current_setting('synchronized_standby_slots', true), '"([^"]*)"|([^\s,]+)', 'g') WITH ORDINALITY m (parts, place)
CROSS JOIN coalesce(parts[1], lower(parts[2])) listed
LEFT JOIN pg_replication_slots s ON s.slot_name = listed
CROSS JOIN LATERAL (
    SELECT CASE WHEN s.slot_name IS NULL THEN 'does not exist'
                WHEN s.slot_type <> 'physical' THEN 'is not a physical slot'
                WHEN NOT s.active THEN 'is inactive'
           END) p (problem)
HAVING count(*) > 0
