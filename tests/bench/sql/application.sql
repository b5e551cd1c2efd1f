-- A pgbench script. Player 1 is left to the probe.
\set id random(2, :rows)
\set score random(0, :rows - 1)
UPDATE players SET score = :score WHERE id = :id;
