package tests

import "testing"

func TestQueryReadsNothingThatItsAuthorMayNot(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillContest()
	keeper, clerk := e.runAs("REPLICATION"), e.source.newRole("clerk", "")
	e.source.exec(`
		GRANT CREATE ON DATABASE ` + e.source.name + ` TO ` + keeper + `;
		ALTER TABLE users OWNER TO ` + keeper + `;
		ALTER TABLE solves OWNER TO ` + keeper + `;
		CREATE FUNCTION bonus(integer) RETURNS integer LANGUAGE sql IMMUTABLE RETURN $1 + 1;
		REVOKE ALL ON FUNCTION bonus FROM PUBLIC;
		CREATE VIEW listed AS SELECT id, name FROM users;
		CREATE VIEW worth AS SELECT id, value::text AS name FROM tasks;
		GRANT SELECT ON worth TO ` + keeper + `;
		ALTER VIEW listed OWNER TO ` + clerk)
	of := func(query string) definition {
		return definition{name: "board", sql: query, key: "id", outputs: "id, name", orderBy: "name"}
	}

	e.expectRefusal(2, append(of("TABLE worth").command(), "--capture", "xmin"), "may not read", "GRANT SELECT ON public.tasks")
	e.expectRefusal(2, of("SELECT bonus(id) AS id, name FROM users").command(), "may not call", "GRANT EXECUTE")
	e.expectRefusal(2, of("TABLE listed").command(), "view public.listed", clerk, "GRANT SELECT ON public.users")
	e.source.exec(`GRANT SELECT (id, name) ON users TO ` + clerk + `; ALTER TABLE users ENABLE ROW LEVEL SECURITY;
		CREATE POLICY everybody ON users USING (true)`)
	e.expectRefusal(2, of("TABLE listed").command(), "public.users has row security", "--bypass-rls")

	board := of("TABLE listed")
	e.create(board, "--bypass-rls")
	e.start()
	e.await("board")
	e.compareRanks(board)

	// The daemon may read the countries, and the view's owner may not.
	// Nor does it help the owner to have the view read with its user's rights, which PostgreSQL 15 brought.
	options := value[string](e.source, `SELECT CASE WHEN current_setting('server_version_num')::integer < 150000 THEN '' ELSE 'WITH (security_invoker)' END`)
	e.source.exec(`CREATE OR REPLACE VIEW listed ` + options + ` AS SELECT id, country::varchar(20) AS name FROM users`)
	e.waitForState("board", "failed")
	expectWords(t, e.expectState("board", "failed"), clerk, "may not read")
}
