package database

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/throwaway/proxy"
)

func TestPinnedSettingsArrive(t *testing.T) {
	t.Setenv("PGTZ", "Asia/Tokyo")
	t.Setenv("PGOPTIONS", `-c DateStyle=German -c work_mem=5MB -c search_path=mine,\ yours`)
	direct := server.URL("postgres") + "&IntervalStyle=iso_8601"
	selective, err := proxy.StartSelective(direct)
	must(t, err)
	t.Cleanup(selective.Close)
	withoutOptions, err := proxy.Start(direct, "options")
	must(t, err)
	t.Cleanup(withoutOptions.Close)

	for _, url := range []string{direct, selective.URL(), withoutOptions.URL()} {
		expectSettings(t, open(t, url), pinned)
		replication, err := parse(t, url).Replicate(t.Context())
		must(t, err)
		replication.Close()
	}

	// What is not pinned stays the user's.
	address := parse(t, selective.URL())
	subset := map[string]string{"datestyle": "ISO, YMD", "pgrank.awkward": "a\\ b\t-c \\"}
	conn, err := address.connect(t.Context(), address.pin(subset))
	must(t, err)
	defer Close(conn)
	expectSettings(t, conn, subset)
	expectSettings(t, conn, map[string]string{"work_mem": "5MB", "search_path": "mine, yours", "synchronous_commit": "local"})
}

func TestPoolerIsRefusedBeforeAnythingIsSet(t *testing.T) {
	all := append(slices.Collect(maps.Keys(pinned)), "options")
	for name, c := range map[string]struct {
		dropped     []string
		replication bool
	}{
		"every setting":                  {all, false},
		"one setting":                    {[]string{"options", "datestyle"}, false},
		"a setting that shapes a stream": {[]string{"options", "datestyle"}, true},
		"a setting of the sender":        {[]string{"options", "wal_sender_timeout"}, true},
		"replication":                    {[]string{"replication"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			pooler, err := proxy.Start(server.URL("postgres"), c.dropped...)
			must(t, err)
			defer pooler.Close()
			address := parse(t, pooler.URL())
			address.config.AfterConnect = func(context.Context, *pgconn.PgConn) error {
				t.Error("the pooler's session was set up")
				return nil
			}
			if c.replication {
				_, err = address.Replicate(t.Context())
			} else {
				_, err = address.Connect(t.Context())
			}
			if !Refused(err) || !strings.Contains(Explain(err), "direct connection") {
				t.Errorf("got %v, want a refusal with advice to connect directly", err)
			}
		})
	}
}
