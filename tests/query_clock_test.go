package tests

import (
	"testing"
	"time"
)

func unchanged(sql string) string { return sql }

func (e *env) expectAnswerAtItsClock(d definition) {
	e.t.Helper()
	if wrong := e.wrongRows(d, unchanged); len(wrong) > 0 {
		e.t.Fatalf("these rows of %s are wrong: %s", d.name, wrong)
	}
}

func TestRowsLeaveAndArriveWithNoWrite(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(contest + `; INSERT INTO users (id) VALUES (1), (2)`)
	joined := boardOf("joined", `
		SELECT u.id, count(s.id) AS score FROM users u LEFT JOIN solves s ON s.user_id = u.id AND s.at > now() - interval '30 days'
		WHERE NOT EXISTS (SELECT FROM bans WHERE user_id = u.id AND expires_at > now()) GROUP BY 1`)
	filtered := definition{name: "filtered", table: "solves", key: "id", where: "at > now() - interval '30 days'", orderBy: "points"}
	e.follow(joined, filtered)
	e.forbidRepairs()
	built := e.lastRecomputation("joined")

	e.source.exec(`
		INSERT INTO solves VALUES (1, 1, 1, 1, now() - interval '30 days' + interval '2 seconds'), (2, 1, 1, 1, now());
		INSERT INTO bans VALUES (1, 2, now() + interval '2 seconds')`)
	e.catchUp()
	e.expectAnswerAtItsClock(joined)
	e.target.waitUntil(`(SELECT array_agg(score ORDER BY id) FROM joined.entries) = '{1, 0}' AND (SELECT count(*) FROM filtered.entries) = 1`)
	e.compare(joined)
	e.compare(filtered)
	e.expectNoDrift()
	if e.lastRecomputation("joined") != built {
		t.Error("the clock has cost the whole query")
	}
}

// The test moves the clock itself, as the daemon does, and leaves it in the past for the daemon to catch up.
func TestWindowsFollowAnyClock(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(contest + `;
		INSERT INTO users (id) SELECT generate_series(1, 40);
		INSERT INTO solves SELECT id, id, 1, 1, '2026-02-26'::timestamptz + id * interval '3 hours' FROM generate_series(1, 40) id;
		INSERT INTO bonuses SELECT id, id, 1, 1, '2026-03-20'::date + id FROM generate_series(1, 20) id;
		CREATE TABLE passes AS SELECT id, tstzrange(at, at + interval '29 days') AS during FROM solves;
		ALTER TABLE passes ADD PRIMARY KEY (id)`)
	board := boardOf("board", `
		SELECT user_id AS id, sum(points) AS score FROM (
			SELECT user_id, points FROM solves WHERE at > now() - interval '1 month'
			UNION ALL SELECT user_id, 10 FROM solves WHERE at >= date_trunc('month', now())
			UNION ALL SELECT user_id, 1000 FROM solves GROUP BY 1 HAVING max(points) FILTER (WHERE at > now() - interval '1 day') > 0
			UNION ALL SELECT user_id, 1e4 FROM solves WHERE at > now() - (30 || ' days')::interval
			UNION ALL SELECT user_id, 1e5 FROM solves WHERE at > now() + -0.00125 * interval '24000 days'
			UNION ALL SELECT user_id, 1e6 FROM solves WHERE at > greatest(now() - interval '30 days', '2026-02-28 20:00+00')
			UNION ALL SELECT user_id, 1e7 FROM bonuses WHERE day > least(CURRENT_DATE, '2026-03-31')
			UNION ALL SELECT user_id, 1e8 FROM solves WHERE at > (SELECT now() - interval '30 days')
			UNION ALL SELECT id, 1e9 FROM passes WHERE during @> now()
			UNION ALL SELECT user_id, 100 FROM bonuses WHERE day >= CURRENT_DATE - 7) results GROUP BY 1`)
	e.create(board, "--time-zone", "Pacific/Auckland")
	e.run("run", "--once")
	built := e.lastRecomputation("board")

	inAuckland := func() {
		t.Helper()
		conn := e.source.connect()
		_, err := conn.Exec(t.Context(), `SET timezone = 'Pacific/Auckland'`)
		must(t, err)
		var wrong int
		must(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM ("+wrongRowsQuery(board, unchanged)+") wrong").Scan(&wrong))
		if wrong > 0 {
			t.Fatalf("%d rows are wrong at %s", wrong, e.target.rows(`SELECT clock FROM pgrank.status`))
		}
	}
	var sizes []int
	// A month before the first hour of 31 March comes before a month before the last hour of the 30th.
	for _, clock := range []string{"2026-02-28 23:00+13", "2026-03-30 23:00+13", "2026-03-31 01:00+13", "2026-04-01 00:30+13"} {
		e.target.exec(`SELECT board.v1__settle_query(false, $1::text::timestamptz)`, clock)
		inAuckland()
		sizes = append(sizes, value[int](e.target, `SELECT sum(score % 10)::int FROM board.entries`))
	}
	if sizes[2] <= sizes[1] {
		t.Errorf("the month's window held %v rows, so its bound has not moved backwards", sizes)
	}
	e.expectNoDrift()

	e.run("run", "--once")
	inAuckland()
	if !value[bool](e.target, `SELECT clock = current_as_of FROM pgrank.status`) || e.lastRecomputation("board") != built {
		t.Errorf("the clock has not caught up by its routes: %s", e.target.rows(`TABLE pgrank.status`))
	}
}

func TestDecayingScoreMovesItsClockWithEachRecomputation(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(contest + `; INSERT INTO users (id) VALUES (1); INSERT INTO solves VALUES (1, 1, 1, 1, now())`)
	const decaying = `SELECT id, points - extract(epoch FROM now() - at) AS score FROM solves`
	quick, slow, polled := boardOf("quick", decaying), boardOf("slow", decaying), boardOf("polled", decaying)
	e.create(quick, "--refresh-every", "200ms")
	e.create(slow, "--refresh-every", "1h")
	e.create(polled, "--refresh-every", "1h", "--capture", "xmin")
	e.start()
	e.target.exec(`CALL pgrank.sync($1, '{quick, slow, polled}')`, patience)

	// A change still costs only its entry, at the clock that the others have.
	e.source.exec(`INSERT INTO solves VALUES (2, 1, 1, 1, now())`)
	e.target.waitUntil(`slow.size() = 2`)
	e.expectAnswerAtItsClock(slow)
	began := value[time.Time](e.source, `SELECT now()`)
	e.target.waitUntil(`(SELECT clock > $1 FROM pgrank.status WHERE name = 'quick')`, began)
	if value[bool](e.target, `SELECT clock > $1 FROM pgrank.status WHERE name = 'slow'`, began) {
		t.Error("the clock has moved before --refresh-every was up")
	}

	e.target.exec(`CALL pgrank.sync($1)`, patience)
	if !value[bool](e.target, `SELECT bool_and(clock >= $1) FROM pgrank.status`, began) {
		t.Errorf("after a sync at %s: %s", began, e.target.rows(`SELECT name, clock FROM pgrank.status`))
	}
	for _, d := range []definition{quick, slow, polled} {
		e.expectAnswerAtItsClock(d)
	}
	e.expectNoDrift()
}
