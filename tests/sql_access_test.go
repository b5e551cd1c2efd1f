package tests

import (
	"testing"
)

// newRole makes a role that can log in, with a name that no other test on the server has.
func (d *database) newRole(name, options string) string {
	d.t.Helper()
	role := name + "_" + d.name
	d.exec(`CREATE ROLE ` + role + ` LOGIN ` + options)
	return role
}

func TestNewLayoutKeepsGrantsAsTheyWere(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 20)
	e.buildOnce(scoreboard)
	role := e.target.newRole("viewer", "")
	viewer := e.target.as(role)
	e.target.exec(`GRANT USAGE ON SCHEMA board TO ` + role + `; GRANT EXECUTE ON FUNCTION board.top TO ` + role +
		`; GRANT EXECUTE ON FUNCTION board.size TO PUBLIC`)

	for _, change := range []string{
		`ALTER TABLE players ALTER score DROP NOT NULL`,
		`ALTER TABLE players ALTER score TYPE numeric`,
		`UPDATE pgrank.installation SET checksum = 'of an older release'`,
	} {
		e.source.exec(change)
		e.run("run", "--once")
		e.compareRanks(scoreboard)
		viewer.exec(`SELECT board.top(1), board.size()`)
		viewer.refuses(insufficientPrivilege, `TABLE board.ranked`)
		viewer.refuses(insufficientPrivilege, `SELECT board.rank_of(1)`)
	}
}

func TestDefaultPrivilegesGiveNothingToPublic(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 20)
	e.target.exec(`ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC; ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO PUBLIC`)
	e.buildOnce(scoreboard)

	stranger := e.target.as(e.target.newRole("stranger", ""))
	for _, sql := range []string{`TABLE board._entry`, `TABLE board.entries`, `SELECT board.size()`, `DELETE FROM pgrank.templates`} {
		stranger.refuses(insufficientPrivilege, sql)
	}
}

// The daemon's role is no superuser, and a superuser runs the migrations and an upgrade.
func TestIndexMadeByAnotherRoleIsTheDaemons(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 20)
	role, administrator := e.source.newRole("daemon", "REPLICATION"), *e
	e.source.exec(`ALTER TABLE players OWNER TO ` + role + `; GRANT CREATE ON DATABASE ` + e.source.name + ` TO ` + role)
	e.binary = e.binary.With("PGRANK_SOURCE=" + e.source.as(role).url)
	e.buildOnce(scoreboard)

	totals := definition{name: "totals", table: "players", groupBy: "nullif(id % 3, 0) AS team", selects: "sum(score) AS score", orderBy: "score"}
	e.source.exec(`SELECT pgrank.create_index('migrated', 'players', 'score DESC', select_list => 'name');
		UPDATE pgrank.installation SET checksum = 'of an older release'; DROP FUNCTION pgrank.demote`)
	administrator.create(totals)
	e.run("index", "rebuild", "board")
	e.source.exec(`UPDATE players SET score = score + id`)
	e.run("run", "--once")
	for _, d := range []definition{scoreboard, scoreboardOf("migrated", "players"), totals} {
		e.compareRanks(d)
	}
	e.run("uninstall", "--yes")
}

func TestUsersTablesInOurSchemasAreNeverDropped(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 20)
	e.target.exec(`CREATE SCHEMA pgrank; CREATE TABLE pgrank.notes ()`)
	e.expectRefusal(2, scoreboard.command(), "pgrank", "ALTER SCHEMA")

	e.target.exec(`ALTER TABLE pgrank.notes SET SCHEMA public`)
	e.create(scoreboard)
	e.target.exec(`ALTER TABLE notes SET SCHEMA board`)
	e.expectRefusal(1, []string{"index", "drop", "board"}, "board.notes", "move")
	e.target.exec(`ALTER TABLE board.notes SET SCHEMA pgrank`)
	e.expectRefusal(1, []string{"uninstall", "--yes"}, "pgrank.notes", "move")
}
