SELECT u.id, u.name, coalesce(sum(e.points), 0) AS score
FROM users u
LEFT JOIN (SELECT s.user_id, sum(t.value) AS points FROM solves s JOIN tasks t ON t.id = s.task_id
           WHERE s.at > now() - interval '30 days' GROUP BY s.user_id
           UNION ALL
           SELECT a.user_id, sum(a.points) FROM awards a GROUP BY a.user_id) e ON e.user_id = u.id
WHERE NOT EXISTS (SELECT FROM bans b WHERE b.user_id = u.id)
GROUP BY u.id, u.name
