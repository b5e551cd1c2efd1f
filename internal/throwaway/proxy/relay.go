package proxy

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"maps"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"
)

// commitReply is the message CommandComplete with the tag COMMIT.
const commitReply = "C\x00\x00\x00\x0bCOMMIT\x00"

// relay serves one client until either end leaves or ctx ends. Whatever goes wrong, the client
// learns of it as it would from a network: its connection closes.
func (p *Proxy) relay(ctx context.Context, client net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { client.Close() })

	if p.pass(ctx) != nil {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.server)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { server.Close() })

	var directions sync.WaitGroup
	directions.Go(func() {
		_ = p.requests(gate{ctx, p, server}, client)
		_ = p.pass(ctx)
		hangUp()
	})
	_ = p.replies(gate{ctx, p, client}, server)
	_ = p.pass(ctx)
	hangUp()
	directions.Wait()
}

// A gate is a socket whose writes wait out a stall.
type gate struct {
	ctx    context.Context
	proxy  *Proxy
	socket net.Conn
}

func (g gate) Write(b []byte) (int, error) {
	if err := g.proxy.pass(g.ctx); err != nil {
		return 0, err
	}
	return g.socket.Write(b)
}

// requests copies what a client sends, less the dropped parameters.
func (p *Proxy) requests(server io.Writer, client io.Reader) error {
	// A client waits for the answer to its first message, so the backend cannot read past that.
	first, err := pgproto3.NewBackend(client, nil).ReceiveStartupMessage()
	if err != nil {
		return err
	}
	if startup, ok := first.(*pgproto3.StartupMessage); ok {
		maps.DeleteFunc(startup.Parameters, func(name, _ string) bool { return p.drops(name) })
	}
	encoded, err := first.Encode(nil)
	if err != nil {
		return err
	}
	if _, err := server.Write(encoded); err != nil {
		return err
	}
	_, err = io.Copy(server, client)
	return err
}

// replies copies what a server sends, up to a reply that is to be lost.
func (p *Proxy) replies(client io.Writer, server io.Reader) error {
	const headerSize = 5 // a type, and a length that counts itself

	out := bufio.NewWriter(client)
	in := bufio.NewReader(flushFirst{out, server})
	for {
		header, err := in.Peek(headerSize)
		if err != nil {
			return err
		}
		size := 1 + int(binary.BigEndian.Uint32(header[1:]))
		for whole := true; size > 0; whole = false {
			part, err := in.Peek(min(size, in.Size()))
			if err != nil {
				return err
			} else if whole && string(part) == commitReply && p.losesReply() {
				return nil
			}
			if _, err := out.Write(part); err != nil {
				return err
			}
			size -= len(part)
			_, _ = in.Discard(len(part)) // it is buffered
		}
	}
}

// flushFirst sends on what has been read, before it waits for more.
type flushFirst struct {
	out *bufio.Writer
	in  io.Reader
}

func (f flushFirst) Read(b []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(b)
}
