//go:build examples

// These need Node. scripts/examples installs it, and runs the tests.

package tests

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

const javaScriptReader = "../examples/javascript"

func TestJavaScriptReaderPassesTheVectors(t *testing.T) {
	t.Parallel()
	runProgram(t, javaScriptReader, []string{"PGRANK_TEST_REDIS=redis://" + startRedis(t).Address}, "npm", "test")
}

// startJavaScriptReader keeps one reader for the whole test, as a service would. Get returns what it prints for a key.
func (e *cacheEnv) startJavaScriptReader(name string) (get func(key string) string) {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*patience)
	node := exec.CommandContext(ctx, "node", "get.js", name)
	node.Dir, node.Env, node.Stderr = javaScriptReader, append(os.Environ(), "PGRANK_REDIS=redis://"+e.nodes[0].Address), os.Stderr
	keys, err := node.StdinPipe()
	must(e.t, err)
	stdout, err := node.StdoutPipe()
	must(e.t, err)
	must(e.t, node.Start())
	e.t.Cleanup(func() {
		defer cancel()
		keys.Close()
		must(e.t, node.Wait())
	})
	lines := bufio.NewReader(stdout)
	return func(key string) string {
		_, err := fmt.Fprintf(keys, "[%q]\n", key)
		must(e.t, err)
		line, err := lines.ReadString('\n')
		must(e.t, err)
		return line[:len(line)-1]
	}
}

func TestJavaScriptReaderFollowsALiveCache(t *testing.T) {
	t.Parallel()
	const (
		rows   = 1500
		insert = `
			INSERT INTO profiles
			SELECT id, 'Zoë "' || md5(id::text) || '" 🙂', (ARRAY['Peru', '日本', '', NULL])[id % 4 + 1], id % 3 = 0, (id - 90) * 0.37, 9007199254740993 + id,
			       date '1969-11-01' + id, timestamptz '2024-01-01 00:00+00' + id * interval '61.25 s', md5(id::text)::uuid,
			       ARRAY[id, NULL], jsonb_build_object('level', id % 7)
			FROM generate_series($1::integer, $2) id`
	)
	e := newEnv(t).withRedis()
	e.source.exec(`CREATE TABLE profiles (id integer PRIMARY KEY, name text, country text, active boolean, balance numeric, big bigint,
		born date, seen timestamptz, token uuid, badges integer[], settings jsonb)`)
	e.source.exec(insert, 1, 200)
	get := e.startJavaScriptReader("profiles")
	expectUnavailable := func() {
		t.Helper()
		if got := get("1"); got != "unavailable" {
			t.Fatalf("the reader printed %s, want unavailable", got)
		}
	}
	expectTable := func() {
		t.Helper()
		e.await("profiles")
		var printed []string
		for id := 1; id <= rows; id++ {
			printed = append(printed, get(itoa(id)))
		}
		// A cast to text prints as PostgreSQL does, but for a boolean.
		if differing := value[[]string](e.source, `
			SELECT ARRAY(
				SELECT format('got %s, want %s', got, want)
				FROM unnest($1::text[]) WITH ORDINALITY g (got, id) LEFT JOIN (
					SELECT id::text, name, country, left(active::text, 1) AS active, balance::text, big::text,
					       born::text, seen::text, token::text, badges::text, settings::text
					FROM profiles) p ON p.id = g.id::text, coalesce(to_jsonb(p), 'null') want
				WHERE got::jsonb <> want LIMIT 3)`, printed); len(differing) > 0 {
			t.Fatalf("the reader differs from the table: %s", differing)
		}
	}

	expectUnavailable()
	e.run("cache", "create", "profiles", "--table", "profiles")
	e.start()
	expectTable()

	buckets := len(e.redisKeys("pgrank:profiles:*:*"))
	e.source.exec(`UPDATE profiles SET country = 'Côte d''Ivoire', balance = 'NaN', born = 'infinity' WHERE id % 9 = 0; DELETE FROM profiles WHERE id % 10 = 0`)
	e.source.exec(insert, 201, rows)
	expectTable()
	if len(e.redisKeys("pgrank:profiles:*:*")) <= buckets {
		t.Errorf("the cache still has %d buckets, so the reader followed no split", buckets)
	}

	generation := func() string { return e.redis.HGet(t.Context(), "pgrank:profiles", "generation").Val() }
	first := generation()
	e.run("cache", "rebuild", "profiles")
	eventually(t, "another generation", func() bool { return generation() != first })
	e.source.exec(`UPDATE profiles SET name = 'renamed' WHERE id % 2 = 0`)
	expectTable()

	e.run("cache", "drop", "profiles")
	expectUnavailable()
}
