package logical

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// A slot stays active for a moment after its last reader has gone.
const (
	slotPatience      = 5 * time.Second
	slotRetryInterval = 50 * time.Millisecond
)

// Start streams the transactions that commit from a position on, in version 1 of
// the pgoutput protocol, logical decoding messages included. If the slot has
// been confirmed past from, the server starts there instead, without a word.
//
// While another process holds the slot Start retries, and after a few seconds
// fails with SQLSTATE 55006. Whatever the outcome, c is spent. The stream can be
// read until ctx ends, and must be closed.
func (c *Conn) Start(ctx context.Context, slot, publication string, from LSN) (*Stream, error) {
	defer c.Close()

	s, err := c.start(ctx, slot, publication, from)
	if err != nil {
		return nil, fmt.Errorf("start streaming slot %q: %w", slot, causeOr(ctx, err))
	}
	return s, nil
}

func (c *Conn) start(ctx context.Context, slot, publication string, from LSN) (*Stream, error) {
	if err := checkSlotName(slot); err != nil {
		return nil, err
	}
	characters, publication, err := c.takeOverConversion(ctx, publication)
	if err != nil {
		return nil, err
	}
	command := fmt.Sprintf("START_REPLICATION SLOT %s LOGICAL %s (proto_version '1', messages 'true', publication_names %s)",
		quoteIdentifier(slot), from, quoteLiteral(quoteIdentifier(publication)))

	// The socket can be taken over only now, while nothing is buffered above it.
	if err := c.pg.SyncConn(ctx); err != nil {
		return nil, err
	}
	hijacked, err := c.pg.Hijack()
	if err != nil {
		return nil, err
	}
	sock := newSocket(ctx, hijacked.Conn, c.silence)
	s := &Stream{slot: slot, socket: sock, messages: pgproto3.NewFrontend(sock, nil)}
	if characters != nil {
		s.converter = &converter{charset: characters}
	}

	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		err := s.request(command)
		if err != nil && sqlState(err) != objectInUse {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(slotRetryInterval)), backoff.WithMaxElapsedTime(slotPatience))
	if err != nil {
		sock.expire()
		sock.hangUp()
		return nil, err
	}
	s.reporter = startReporter(sock)
	return s, nil
}

// request sends START_REPLICATION and reads up to the server's answer, passing
// over notices and the ReadyForQuery that follows an earlier refusal.
func (s *Stream) request(command string) error {
	if err := s.socket.send(&pgproto3.Query{String: command}); err != nil {
		return err
	}
	for {
		message, err := s.messages.Receive()
		if err != nil {
			return err
		}
		switch message := message.(type) {
		case *pgproto3.CopyBothResponse:
			return nil
		case *pgproto3.ErrorResponse:
			return pgconn.ErrorResponseToPgError(message)
		}
	}
}
