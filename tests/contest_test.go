package tests

// solvingTables are those of a contest in which users solve tasks.
const solvingTables = `
	CREATE TYPE level AS ENUM ('novice', 'expert');
	CREATE TABLE users (id integer PRIMARY KEY, name varchar(20) NOT NULL UNIQUE, country text, banned boolean NOT NULL, level level NOT NULL);
	CREATE TABLE tasks (id integer PRIMARY KEY, value integer NOT NULL);
	CREATE TABLE solves (id integer PRIMARY KEY, user_id integer NOT NULL, task_id integer NOT NULL, at timestamptz NOT NULL)`

// fillContest makes and fills them. A solve is at least an hour away from a whole number of days ago.
func (e *env) fillContest() {
	e.t.Helper()
	e.source.exec(solvingTables + `;
		INSERT INTO users SELECT n, 'user ' || n, (ARRAY['fi', 'jp', NULL])[n % 3 + 1], n % 7 = 0, (enum_range(NULL::level))[n % 2 + 1]
		FROM generate_series(1, 20) n;
		INSERT INTO tasks SELECT n, n * 10 FROM generate_series(1, 5) n;
		INSERT INTO solves SELECT n, n * n % 19 + 1, n % 5 + 1, now() - (n % 40 + 0.5) * interval '1 day' FROM generate_series(1, 120) n`)
	if e.target != e.source {
		e.target.exec(`CREATE TYPE level AS ENUM ('novice', 'expert')`)
	}
}

var contestStandings = definition{
	name: "standings", key: "id", outputs: "id, country, score", partitionBy: "country", orderBy: "score DESC",
	sql: `SELECT u.id, u.country, sum(t.value) AS score
	      FROM users u JOIN solves s ON s.user_id = u.id JOIN tasks t ON t.id = s.task_id
	      WHERE NOT u.banned AND s.at > now() - interval '30 days'
	      GROUP BY u.id HAVING count(*) >= 3`,
}
