package tests

import "testing"

func TestStrayByteFailsOnlyWhatUsesIt(t *testing.T) {
	t.Parallel()
	// In WIN1252, these two bytes are a letter and a gap. As UTF-8 they would pass for another letter.
	for encoding, stray := range map[string]string{"SQL_ASCII": `convert_from('\xff', 'SQL_ASCII')`, "WIN1252": `convert_from('\xc381', 'WIN1252')`} {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			takesLong(t)
			source := newDatabase(t, firstServer, "ENCODING "+encoding+" LOCALE 'C' TEMPLATE template0")
			e := newEnvIn(source, newDatabase(t, secondServer, "")).withRedis()
			e.fillScores("players", 20)
			e.source.exec(`ALTER TABLE players ADD "légende" text, ADD note text, ADD unused text, REPLICA IDENTITY FULL`)
			board, noted := scoreboard, scoreboardOf("noted", "players")
			board.selects, noted.selects = `"légende"`, "note"
			e.buildOnce(board, noted)
			e.fillCache("notes", "players", "--columns", "id, note")
			states := e.logStates()
			daemon := e.start()

			e.source.exec(`UPDATE players SET score = -score, "légende" = 'Zürich €' || id, note = 'naïve', unused = ` + stray)
			e.source.exec(`DELETE FROM players WHERE id = 2`)
			e.catchUp()
			e.compareRanks(board)
			e.compareRanks(noted)
			e.expectCached("notes", "id", "SELECT id, note FROM players")
			states.expect("noted")
			states.expect("notes")

			e.source.exec(`UPDATE players SET score = 1000, note = ` + stray + ` WHERE id = 1`)
			for name, words := range map[string][]string{"noted": {"UTF-8", "Correct the value"}, "notes": {`column "note"`, "UTF-8"}} {
				e.target.waitUntil(`(SELECT state = 'failed' FROM pgrank.consumers WHERE name = $1)`, name)
				expectWords(t, value[string](e.target, `SELECT reason FROM state_log WHERE name = $1 ORDER BY n LIMIT 1`, name), words...)
			}
			e.catchUp()
			daemon.Stop()
			e.compareRanks(board)
			states.expect("board")
		})
	}
}
