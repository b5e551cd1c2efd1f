-- Makes one move among up to `reach` players from a seat on. It passes over those that another
-- writer has, so writers never wait for each other.
CREATE PROCEDURE play(move text, first_seat integer, reach integer, amount integer, new_team integer)
LANGUAGE plpgsql AS $$
DECLARE
    picked bigint[] := ARRAY(SELECT id FROM players WHERE seat >= first_seat ORDER BY seat LIMIT reach FOR UPDATE SKIP LOCKED);
    one bigint := picked[1];
    others bigint[] := picked[2:];
    spare bigint;
BEGIN
    IF cardinality(others) = 0 THEN
        RETURN;
    END IF;

    -- The next update of a row would cover up one that was lost. So each move also pays a point to
    -- a receipt: a row that is never updated, and whose loss or doubling spoils the total for good.
    UPDATE players SET points = points - 1 WHERE id = one;
    INSERT INTO players (team, points) VALUES (new_team, 1);

    CASE move
    WHEN 'pay' THEN
        UPDATE players SET points = points + amount WHERE id = ANY (others);
        UPDATE players SET points = points - amount * cardinality(others) WHERE id = one;
    WHEN 'transfer' THEN
        UPDATE players SET team = new_team WHERE id = ANY (others);
    WHEN 'disperse' THEN
        UPDATE players SET team = (seat + new_team) % 200 WHERE id = ANY (others);
    WHEN 'join' THEN
        WITH sponsors AS (UPDATE players SET points = points - amount WHERE id = ANY (others) RETURNING seat, motto)
        INSERT INTO players (seat, team, points, motto) SELECT seat, new_team, amount, motto FROM sponsors;
    WHEN 'leave' THEN
        WITH gone AS (DELETE FROM players WHERE id = ANY (others) RETURNING points)
        UPDATE players SET points = points + (SELECT sum(points) FROM gone) WHERE id = one;
    WHEN 'promote' THEN
        UPDATE teams SET league = league + 1 WHERE id IN (SELECT id FROM teams WHERE id = new_team FOR UPDATE SKIP LOCKED);
        UPDATE players SET team = new_team WHERE id = ANY (others);
    WHEN 'boost' THEN  -- for up to a second, or for longer than any run
        DELETE FROM boosts WHERE id IN (SELECT id FROM boosts WHERE team % 50 = first_seat % 50 FOR UPDATE SKIP LOCKED);
        INSERT INTO boosts (team, until) VALUES (new_team, now() + CASE WHEN amount > 0 THEN amount * interval '100 ms' ELSE '1 week' END);
    WHEN 'rekey' THEN
        UPDATE players SET id = DEFAULT WHERE id = ANY (others);
    WHEN 'swap keys' THEN
        UPDATE players SET id = DEFAULT WHERE id = one RETURNING id INTO spare;
        UPDATE players SET id = one WHERE id = others[1];
        UPDATE players SET id = others[1] WHERE id = spare;
    END CASE;
END
$$;

-- Replaces the receipts by one that is worth as much.
CREATE PROCEDURE merge_receipts() LANGUAGE sql AS $$
    WITH gone AS (DELETE FROM players WHERE seat IS NULL RETURNING points)
    INSERT INTO players (team, points) SELECT 0, sum(points) FROM gone;
$$;
