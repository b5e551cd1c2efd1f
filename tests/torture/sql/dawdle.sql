-- Returns its argument. In one transaction out of ten, its first call takes long enough for the index that
-- uses it to be given a lane of its own. Both servers need it.
CREATE OR REPLACE FUNCTION dawdle(points integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF current_setting('torture.dawdled', true) IS DISTINCT FROM 'yes' THEN
        PERFORM set_config('torture.dawdled', 'yes', true);
        PERFORM pg_sleep(1.3) WHERE random() < 0.1;
    END IF;
    RETURN points;
END
$$
