package logical

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// A proxy relays one connection to the fixture's database.
type proxy struct {
	config *pgconn.Config // leads to the proxy
	muted  atomic.Bool    // drop what the server sends
	client net.Conn
}

func (p *proxy) Write(b []byte) (int, error) {
	if p.muted.Load() {
		return len(b), nil
	}
	return p.client.Write(b)
}

// proxy starts a proxy that drops the named startup parameters.
func (f *fixture) proxy(dropped ...string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.check(err)
	network, address := pgconn.NetworkAddress(f.config.Host, f.config.Port)
	upstream, err := net.Dial(network, address)
	f.check(err)
	p := &proxy{config: f.config.Config.Copy()}
	p.config.Port = uint16(listener.Addr().(*net.TCPAddr).Port)

	var relays sync.WaitGroup
	f.Cleanup(func() {
		listener.Close()
		upstream.Close()
		relays.Wait()
	})
	relays.Go(func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		p.client = client

		startup, err := pgproto3.NewBackend(client, nil).ReceiveStartupMessage()
		if err != nil {
			return
		}
		for _, name := range dropped {
			delete(startup.(*pgproto3.StartupMessage).Parameters, name)
		}
		frontend := pgproto3.NewFrontend(nil, upstream)
		frontend.Send(startup)
		if frontend.Flush() != nil {
			return
		}
		relays.Go(func() { _, _ = io.Copy(upstream, client) })
		_, _ = io.Copy(p, upstream)
	})
	return p
}

func TestIdentifySystem(t *testing.T) {
	f := newFixture(t)
	system, err := f.replicate().IdentifySystem(f.ctx)
	f.check(err)
	if system.ID == "" || system.Timeline != 1 || system.Database != f.config.Database || system.Flushed == 0 {
		t.Errorf("got %+v", system)
	}
	if _, ok := f.config.RuntimeParams["replication"]; ok {
		t.Error("Connect modified its argument")
	}
}

func TestConnectThroughPooler(t *testing.T) {
	f := newFixture(t)
	_, err := Connect(f.ctx, f.proxy("replication").config)
	f.wantState(err, syntaxError)
	if !strings.Contains(err.Error(), "direct connection") {
		t.Errorf("got %v, want advice to connect directly", err)
	}
}
