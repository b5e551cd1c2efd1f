package logical

import (
	"errors"
	"fmt"
	"sync"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgrank/pgrank/decode"
)

// Event is a pgoutput message or a keepalive.
type Event struct {
	// Data is one pgoutput message, borrowed until the next call on the stream
	// to Next or Close. It is nil for a keepalive.
	Data []byte

	// End is set for a keepalive: the server has sent all that commits before it.
	// A keepalive can arrive inside a transaction, and End can be behind the
	// start of the stream while the server rereads older log.
	End LSN

	// ReplyRequested is set for a keepalive that asks for our position. The
	// stream answers by itself, but a server that is shutting down keeps asking,
	// and stays up, until End is confirmed or the stream is closed.
	ReplyRequested bool
}

// Stream is a running replication stream. It keeps the session alive by itself,
// however long the caller takes between calls to [Stream.Next], and draws a
// keepalive from an idle server every second.
type Stream struct {
	slot      string
	socket    *socket
	messages  *pgproto3.Frontend // for receiving only
	reporter  *reporter
	converter *converter // nil unless the text is ours to convert
	err       error      // what ended the stream
	closing   sync.Once
}

// A converter turns a stream's text into UTF-8.
type converter struct {
	charset charset
	latest  []byte // message, whose buffer the next one reuses
}

// Next waits for the next event. It allocates only to hold an unusually large
// message.
//
// It fails, for good, when the server reports an error or ends the stream, when
// it has waited a minute without receiving a byte, or when the context given to
// [Conn.Start] has ended, in which case the error is that context's cause.
func (s *Stream) Next() (Event, error) {
	if s.err != nil {
		return Event{}, s.err
	}
	event, err := s.receive()
	if err != nil {
		s.err = causeOr(s.socket.ctx, fmt.Errorf("stream slot %q: %w", s.slot, err))
		return Event{}, s.err
	}
	if event.ReplyRequested {
		notify(s.reporter.asked)
	}
	return event, nil
}

// Confirm tells the server that the transactions that end at or before stored
// are safe with the caller, and need never be sent again. It never blocks, may
// be called from any goroutine, and ignores a position behind an earlier one.
func (s *Stream) Confirm(stored LSN) { s.reporter.confirm(stored) }

// Close sends the last confirmed position and ends the session. It waits up to
// two seconds for the server to release the slot; one that is in the middle of
// a large transaction may take longer, and miss that position. Close is safe to
// repeat, but must not be called during [Stream.Next].
func (s *Stream) Close() {
	s.closing.Do(func() {
		s.socket.expire()
		s.reporter.close()
		s.socket.hangUp()
	})
}

func (s *Stream) receive() (Event, error) {
	if err := s.socket.ctx.Err(); err != nil {
		return Event{}, err
	}
	for { // passing over notices and changed settings
		message, err := s.messages.Receive()
		if err != nil {
			return Event{}, err
		}
		switch message := message.(type) {
		case *pgproto3.CopyData:
			event, err := parseEvent(message.Data)
			if err == nil && s.converter != nil && event.Data != nil {
				s.converter.latest, err = decode.Transcode(s.converter.latest[:0], event.Data, s.converter.charset.convert)
				event.Data = s.converter.latest
			}
			return event, err
		case *pgproto3.ErrorResponse:
			return Event{}, pgconn.ErrorResponseToPgError(message)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return Event{}, errors.New("the server ended the stream")
		}
	}
}

func parseEvent(data []byte) (Event, error) {
	if len(data) == 0 {
		return Event{}, errors.New("empty replication message")
	}
	switch kind, body := data[0], data[1:]; kind {
	case pglogrepl.XLogDataByteID:
		wal, err := pglogrepl.ParseXLogData(body)
		return Event{Data: wal.WALData}, err
	case pglogrepl.PrimaryKeepaliveMessageByteID:
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(body)
		return Event{End: keepalive.ServerWALEnd, ReplyRequested: keepalive.ReplyRequested}, err
	default:
		return Event{}, fmt.Errorf("unknown replication message %q", kind)
	}
}
