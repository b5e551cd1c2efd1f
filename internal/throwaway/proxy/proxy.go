// Package proxy stands between a test's clients and its PostgreSQL server, and breaks the link on
// request. It listens on the loopback interface only, and does not speak TLS.
package proxy

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"sync"
)

// Proxy relays connections to one server. It is safe for concurrent use.
type Proxy struct {
	url      string
	server   string // host and port
	drops    func(parameter string) bool
	listener net.Listener
	relays   sync.WaitGroup

	open  context.Context // ends with Close
	close context.CancelFunc

	mu        sync.Mutex
	uncut     context.Context // ends with the next Cut, and so do the connections made before that
	cut       context.CancelFunc
	resumed   chan struct{} // nil unless stalled
	replyLost chan struct{} // nil unless the reply to a COMMIT is to be dropped
}

// Start starts a proxy to the server in a URL, which must have sslmode=disable. Like a pooler, the
// proxy keeps the named startup parameters from the server. It must be closed.
func Start(serverURL string, droppedParameters ...string) (*Proxy, error) {
	return start(serverURL, func(name string) bool { return slices.Contains(droppedParameters, name) })
}

// StartSelective starts a proxy that forwards only the startup parameters that Neon's does.
func StartSelective(serverURL string) (*Proxy, error) {
	return start(serverURL, func(name string) bool {
		return !slices.Contains([]string{"user", "database", "application_name", "replication", "options"}, name)
	})
}

func start(serverURL string, drops func(parameter string) bool) (*Proxy, error) {
	address, err := url.Parse(serverURL)
	if err != nil {
		return nil, fmt.Errorf("start a proxy: %w", err)
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start a proxy: %w", err)
	}
	p := &Proxy{server: address.Host, drops: drops, listener: listener}
	address.Host = listener.Addr().String()
	p.url = address.String()
	p.open, p.close = context.WithCancel(context.Background())
	p.uncut, p.cut = context.WithCancel(p.open)
	p.relays.Go(p.accept)
	return p, nil
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.mu.Lock()
		uncut := p.uncut
		p.mu.Unlock()
		p.relays.Go(func() { p.relay(uncut, client) })
	}
}

// URL returns the server's URL with the proxy's address in it.
func (p *Proxy) URL() string { return p.url }

// Cut closes both ends of every connection, and loses what a stall has held back. New connections
// are relayed as before.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
	p.uncut, p.cut = context.WithCancel(p.open)
}

// Stall holds everything back until [Proxy.Resume], in both directions and on new connections too.
// Neither end learns meanwhile that the other has gone.
func (p *Proxy) Stall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resumed == nil {
		p.resumed = make(chan struct{})
	}
}

// Resume ends a stall, and delivers what was held back.
func (p *Proxy) Resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resumed != nil {
		close(p.resumed)
		p.resumed = nil
	}
}

// DropCommitReply cuts the next connection on which the server reports a COMMIT, before the client
// hears of it. The channel is closed once that has happened. A statement outside a transaction
// block commits with no such report.
func (p *Proxy) DropCommitReply() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.replyLost == nil {
		p.replyLost = make(chan struct{})
	}
	return p.replyLost
}

// Close cuts every connection, and waits until they have ended. It is safe to repeat.
func (p *Proxy) Close() {
	p.listener.Close()
	p.close()
	p.relays.Wait()
}

// pass waits out a stall, and fails if the connection has been cut.
func (p *Proxy) pass(ctx context.Context) error {
	p.mu.Lock()
	resumed := p.resumed
	p.mu.Unlock()
	if resumed != nil {
		select {
		case <-resumed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// losesReply reports whether the reply to a COMMIT that has just arrived is the one to drop.
func (p *Proxy) losesReply() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.replyLost == nil {
		return false
	}
	close(p.replyLost)
	p.replyLost = nil
	return true
}
