-- A pgbench script. User 1 is left to the probe.
\set user random(2, :rows / 20)
\set task random(1, 1000)
INSERT INTO solves (user_id, task_id, at) VALUES (:user, :task, now());
