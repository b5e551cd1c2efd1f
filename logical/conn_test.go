package logical

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/throwaway/proxy"
)

// proxy starts a proxy that drops the named startup parameters, and returns the way through it.
func (f *fixture) proxy(dropped ...string) (*proxy.Proxy, *pgconn.Config) {
	p, err := proxy.Start(f.config.ConnString(), dropped...)
	f.check(err)
	f.Cleanup(p.Close)
	config, err := pgconn.ParseConfig(p.URL())
	f.check(err)
	return p, config
}

func TestIdentifySystem(t *testing.T) {
	f := newFixture(t)
	system, err := f.replicate().IdentifySystem(f.ctx)
	f.check(err)
	if system.ID == "" || system.Timeline != 1 || system.Database != f.config.Database {
		t.Errorf("got %+v", system)
	}
	if _, ok := f.config.RuntimeParams["replication"]; ok {
		t.Error("Connect modified its argument")
	}
}

func TestConnectThroughPooler(t *testing.T) {
	f := newFixture(t)
	_, config := f.proxy("replication")
	_, err := Connect(f.ctx, config)
	f.wantState(err, syntaxError)
	if !strings.Contains(err.Error(), "direct connection") {
		t.Errorf("got %v, want advice to connect directly", err)
	}
}

func TestSettingsArriveThroughSelectiveProxy(t *testing.T) {
	f := newFixture(t)
	f.exec("ALTER DATABASE " + f.config.Database + " SET lock_timeout = '1min'")
	p, err := proxy.StartSelective(f.config.ConnString())
	f.check(err)
	t.Cleanup(p.Close)
	config, err := pgconn.ParseConfig(p.URL())
	f.check(err)

	c := f.replicateWith(config)
	for name, want := range sessionSettings {
		results, err := c.pg.Exec(f.ctx, "SHOW "+name).ReadAll()
		f.check(err)
		if got := string(results[0].Rows[0][0]); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
