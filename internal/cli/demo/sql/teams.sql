SELECT t.id, t.name, sum(p.score) AS score
FROM teams t JOIN members m ON m.team_id = t.id JOIN players p ON p.id = m.player_id
GROUP BY t.id
