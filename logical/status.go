package logical

import (
	"encoding/binary"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	statusInterval = time.Second

	// replyInterval spaces out our answers. A server that is shutting down asks
	// again as soon as it is answered, until it is told that all is confirmed.
	replyInterval = 100 * time.Millisecond
)

// postgresEpoch is the zero of the protocol's timestamps.
var postgresEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// A reporter sends a stream's standby status updates, whether or not anyone is
// reading the stream.
type reporter struct {
	socket    *socket
	confirmed atomic.Uint64 // an LSN; zero until the first confirm

	advanced chan struct{} // confirmed has moved
	asked    chan struct{} // the server wants a reply
	stop     chan struct{}
	stopped  chan struct{}
}

func startReporter(sock *socket) *reporter {
	r := &reporter{
		socket:   sock,
		advanced: make(chan struct{}, 1),
		asked:    make(chan struct{}, 1),
		stop:     make(chan struct{}),
		stopped:  make(chan struct{}),
	}
	go func() {
		defer close(r.stopped)
		// A broken connection fails the reader too, and only the reader can find the
		// server's own account of why.
		_ = r.run()
	}()
	return r
}

func (r *reporter) confirm(stored LSN) {
	for {
		old := r.confirmed.Load()
		if uint64(stored) <= old {
			return
		}
		if r.confirmed.CompareAndSwap(old, uint64(stored)) {
			notify(r.advanced)
			return
		}
	}
}

// close sends a last update and waits for the reporter to finish.
func (r *reporter) close() {
	close(r.stop)
	<-r.stopped
}

func (r *reporter) run() error {
	tick := time.Tick(statusInterval)
	asked := r.asked // nil while resting after a reply
	var rested <-chan time.Time

	for {
		wantReply := false
		select {
		case <-tick:
			wantReply = true // so that silence means a dead connection
		case <-r.advanced:
		case <-asked:
			asked, rested = nil, time.After(replyInterval)
		case <-rested:
			asked = r.asked
			continue
		case <-r.stop:
			return r.send(false)
		}
		if err := r.send(wantReply); err != nil {
			return err
		}
	}
}

// send reports the confirmed position as written, flushed and applied alike. To
// report more as written would be unsafe: while the flush position is zero, a
// server that is shutting down takes the write position for it.
func (r *reporter) send(wantReply bool) error {
	confirmed := r.confirmed.Load()
	var reply byte
	if wantReply {
		reply = 1
	}

	update := []byte{pglogrepl.StandbyStatusUpdateByteID}
	update = binary.BigEndian.AppendUint64(update, confirmed) // written
	update = binary.BigEndian.AppendUint64(update, confirmed) // flushed
	update = binary.BigEndian.AppendUint64(update, confirmed) // applied
	update = binary.BigEndian.AppendUint64(update, uint64(time.Since(postgresEpoch).Microseconds()))
	update = append(update, reply)
	return r.socket.send(&pgproto3.CopyData{Data: update})
}

// notify leaves a token in c unless one is there already.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
