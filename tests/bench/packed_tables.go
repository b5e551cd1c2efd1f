package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// publicTables are from martj42/international_results and code4fukui/localgovjp.
var publicTables = []packedTable{
	{"results", "id", 11, 6, fromCSV("results.csv",
		`CREATE TABLE results (id serial PRIMARY KEY, date date, home_team text, away_team text, home_score int, away_score int,
		                       tournament text, city text, country text, neutral bool)`,
		`COPY results (date, home_team, away_team, home_score, away_score, tournament, city, country, neutral) FROM STDIN CSV HEADER NULL 'NA'`)},
	{"goals", "id", 11, 0, fromCSV("goalscorers.csv",
		`CREATE TABLE goals (id serial PRIMARY KEY, date date, home_team text, away_team text, team text, scorer text,
		                     minute int, own_goal bool, penalty bool)`,
		`COPY goals (date, home_team, away_team, team, scorer, minute, own_goal, penalty) FROM STDIN CSV HEADER NULL 'NA'`)},
	{"towns", "cid", 90, 0, fromCSV("localgovjp-utf8.csv",
		`CREATE TABLE towns (pid int, pref text, cid int PRIMARY KEY, city text, citykana text, lat float8, lng float8,
		                     url text, phrase text, lgcode text)`,
		`COPY towns FROM STDIN CSV HEADER`)},
}

// fromCSV loads a public data file.
func fromCSV(name, create, copyIn string) func(context.Context, *lab, database) error {
	return func(ctx context.Context, _ *lab, d database) error {
		file, err := os.Open(filepath.Join(os.Getenv("PGRANK_TEST_DATA"), name))
		if err != nil {
			return err
		}
		defer file.Close()
		if err := d.run(ctx, create); err != nil {
			return err
		}
		_, err = d.PgConn().CopyFrom(ctx, file, copyIn)
		return err
	}
}

var ormTable = packedTable{name: "orm", key: "id", load: loadORM}

// ormColumns make 200 with the key. Every cell is drawn independently of the others.
var ormColumns = []struct {
	count      int
	name       string  // around a subject
	nulls      float64 // as a share
	expression string
}{
	{20, "is_%s_enabled", 0, "random() < 0.5"},
	{40, "has_%s_override", 0, "random() < 0.1"},
	{5, "%s_created_at", 0, ormTime},
	{20, "%s_confirmed_at", 0.6, ormTime},
	{5, "%s_id", 0, "md5(random()::text)::uuid"},
	{10, "%s_reviewer_id", 0.6, "md5(random()::text)::uuid"},
	{30, "%s_status", 0, "(ARRAY['active', 'pending', 'disabled', 'archived', 'failed'])[1 + floor(5 * random() ^ 3)]"},
	{30, "%s_count", 0, "floor(1000 * random() ^ 6)::int"},
	{15, "%s_amount", 0.3, "round((1000 * random() ^ 2)::numeric, 2)"},
	{9, "%s_due_on", 0.5, "date '2022-01-01' + floor(1096 * random())::int"},
	{5, "%s_email", 0.3, "left(md5(random()::text), 8) || (ARRAY['@example.com', '@example.org', '@mail.example.net'])[1 + floor(3 * random())]"},
	// Three to eight of the several hundred words that SQL knows.
	{10, "%s_note", 0.8, "array_to_string(ARRAY(SELECT words[1 + floor(cardinality(words) * random())] FROM generate_series(1, 3 + id % 6)), ' ')"},
}

// ormTime is any microsecond of three years.
const ormTime = "timestamptz '2022-01-01' + random() * interval '1096 days'"

func loadORM(ctx context.Context, l *lab, d database) error {
	const rows = 10_000
	areas := strings.Fields("account billing shipping profile payment support marketing security")
	things := strings.Fields("plan contact address policy report")
	list := []string{"id::bigint"}
	for _, c := range ormColumns {
		for i := range c.count {
			name := fmt.Sprintf(c.name, areas[i%len(areas)]+"_"+things[i/len(areas)])
			list = append(list, fmt.Sprintf("CASE WHEN random() >= %g THEN %s END AS %s", c.nulls, c.expression, name))
		}
	}
	return d.run(ctx, fmt.Sprintf("SELECT setseed(%f)", l.random.Float64()), fmt.Sprintf(
		"CREATE TABLE orm AS SELECT %s FROM generate_series(1, %d) id, (SELECT array_agg(word) AS words FROM pg_get_keywords()) vocabulary",
		strings.Join(list, ", "), rows), "ALTER TABLE orm ADD PRIMARY KEY (id)")
}
