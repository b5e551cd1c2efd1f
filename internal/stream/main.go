package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/logical"
)

// errReconnect ends a connection to the slot, and has the next one go on from what the consumers have stored.
var errReconnect = errors.New("the stream is to be read again")

// Main is the stream of the installation's own slot. It is safe for concurrent use.
type Main struct {
	Config
	Positions *Positions
	resumer   func(catalog.Consumer) Resumer

	// These are set by Open.
	Lineage    string
	oldSenders bool

	progressed atomic.Bool
	snapshots  atomic.Int32 // that jobs are waiting for

	mu         sync.Mutex
	connection *connection          // nil between two
	followed   map[string]*consumer // whom that connection feeds, or the next one is to
	slow       map[string]*probation
	left       map[string]failure.Class // why each consumer was last given up
}

// NewMain returns a stream that has yet to be opened.
func NewMain(config Config, resumer func(catalog.Consumer) Resumer) *Main {
	return &Main{
		Config: config, Positions: newPositions(), resumer: resumer,
		followed: make(map[string]*consumer), slow: make(map[string]*probation), left: make(map[string]failure.Class),
	}
}

// Open starts streaming into the ready consumers, and has those repaired that the slot does not continue.
// It claims the other streamed ones too, so that no earlier daemon can make one ready behind the stream.
// [Main.Run] must follow, unless it fails.
func (m *Main) Open(ctx context.Context) error {
	return m.connect(ctx, func(c catalog.Consumer) (token string, wanted bool) { return "", !c.Polled() })
}

// Run streams until ctx ends, or something goes wrong that is no one consumer's fault.
func (m *Main) Run(ctx context.Context) error {
	for {
		err := m.Waits.During(waits.Activity{Scopes: []waits.Scope{waits.Streamed}, Slot: m.Slot}, m.current().run)
		m.mu.Lock()
		m.connection = nil
		followed := maps.Clone(m.followed)
		m.mu.Unlock()
		if !errors.Is(err, errReconnect) {
			return err
		}
		err = m.connect(ctx, func(c catalog.Consumer) (string, bool) {
			if known := followed[c.ID]; known != nil {
				return known.claim.Writer, true
			}
			return "", false
		})
		if err != nil {
			return err
		}
		for _, c := range followed {
			m.forget(c)
		}
	}
}

// Follows reports whether the stream feeds a consumer. One that is ready and is not fed has to catch up.
func (m *Main) Follows(id string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.followed[id] != nil
}

// LeftFor returns the class of the error for which the stream last gave a consumer up, and forgets it.
func (m *Main) LeftFor(id string) failure.Class {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer delete(m.left, id)
	return m.left[id]
}

// Progressed reports whether any lane has got past its first batch, which is often empty.
func (m *Main) Progressed() bool { return m.progressed.Load() }

func (m *Main) current() *connection {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.connection
}

// follow records that a connection feeds a consumer. It reports false if that connection is over.
func (m *Main) follow(by *connection, c *consumer) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.connection == by {
		m.followed[c.claim.ID] = c
	}
	return m.connection == by
}

// forget spares a later consumer of the same name.
func (m *Main) forget(c *consumer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.followed[c.claim.ID] == c {
		delete(m.followed, c.claim.ID)
	}
}

// giveUp has a consumer repaired or failed.
func (m *Main) giveUp(ctx context.Context, conns database.Pair, claim *catalog.Claim, cause error) error {
	if errors.Is(cause, catalog.ErrTaken) {
		cause = catalog.ErrGap // if the claim still stands, it is the position that somebody has changed
	}
	if cause = claim.Reconsider(ctx, conns, m.Publication, cause); failure.Of(cause) == failure.Retry {
		return cause
	}
	m.mu.Lock()
	m.left[claim.ID] = failure.Of(cause)
	m.mu.Unlock()
	return claim.GiveUp(ctx, conns.Target, m.Log, cause)
}

// A choice says which consumers a connection is to feed, and the token that each must still have, if any.
type choice func(catalog.Consumer) (token string, wanted bool)

func (m *Main) connect(ctx context.Context, choose choice) error {
	conns, err := m.Connect(ctx)
	if err != nil {
		return err
	}
	defer conns.Close()
	conn, err := m.Source.Replicate(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := m.identify(ctx, conns, conn); err != nil {
		return err
	}
	from, err := m.startFor(ctx, conns, choose)
	if err != nil {
		return err
	}

	c := &connection{main: m}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	c.stream, err = conn.Start(c.ctx, m.Slot, m.Publication, from)
	if database.SQLState(err) == database.ObjectInUse {
		err = fmt.Errorf("%w.\nUnless that passes within a minute, another target shares this one's slot, as a copy of it would: stop that one's daemon", err)
	}
	if err != nil {
		c.stop(err)
		return err
	}
	consumers, err := m.claim(ctx, conns, c, from, choose)
	if err != nil {
		c.stop(err)
		c.stream.Close()
		return err
	}
	c.backlog = newBacklog(c.start, m.BatchBytes)
	return c.backlog.locked(context.WithoutCancel(ctx), func() { // which nobody else has yet
		m.mu.Lock()
		m.connection = c
		m.mu.Unlock()
		for _, consumer := range consumers {
			m.follow(c, consumer)
			c.place(consumer, nil)
		}
	})
}

// identify records which server this is, or on a later connection makes sure that it is the same one.
func (m *Main) identify(ctx context.Context, conns database.Pair, conn *logical.Conn) error {
	lineage, err := source.Lineage(ctx, conn)
	switch {
	case err != nil:
		return err
	case m.Lineage == "":
		m.Lineage = lineage
		m.oldSenders, err = source.HasOldSenders(ctx, conns.Source)
	case m.Lineage != lineage:
		err = errOtherServer
	}
	return err
}

// startFor returns the latest start at which the stream still repeats the last commit of every ready
// consumer, or zero to start where the slot is. A crash can set the slot back, and an old sender must not
// decode what it then has again.
func (m *Main) startFor(ctx context.Context, conns database.Pair, choose choice) (logical.LSN, error) {
	consumers, err := catalog.ListVersions(ctx, conns.Target)
	if err != nil {
		return 0, err
	}
	_, walEnd, err := source.WALEnd(ctx, conns.Source)
	var commits []logical.LSN
	for _, c := range consumers {
		if _, wanted := choose(c); wanted && c.State == catalog.Ready && c.Lineage == m.Lineage && c.Position <= walEnd {
			commits = append(commits, c.LastCommit)
		}
	}
	if err != nil || len(commits) == 0 {
		return 0, err
	}
	return slices.Min(commits), nil
}

// claim takes up the chosen consumers. One that another transaction has locked is left to catch up later.
func (m *Main) claim(ctx context.Context, conns database.Pair, to *connection, from logical.LSN, choose choice) (claimed []*consumer, _ error) {
	// Only now that we hold the slot can nobody else move it.
	slot, _, err := logical.FindSlot(ctx, conns.Source, m.Slot)
	if err != nil {
		return nil, err
	}
	to.start = max(from, slot.Confirmed)
	consumers, err := catalog.ListVersions(ctx, conns.Target)
	if err != nil {
		return nil, err
	}
	for _, c := range consumers {
		token, wanted := choose(c)
		if !wanted {
			continue
		}
		claim, err := catalog.TakeWithin(ctx, conns.Target, c.ID, token, time.Second)
		if database.SQLState(err) == database.LockNotAvailable && c.Position != 0 {
			m.Positions.store(c.ID, c.Position)
		}
		if errors.Is(err, catalog.ErrTaken) || database.SQLState(err) == database.LockNotAvailable || err == nil && claim.State != catalog.Ready {
			continue
		} else if err != nil {
			return nil, err
		}
		writer, err := m.resume(ctx, conns, claim, to.start)
		if err == nil {
			claimed = append(claimed, newConsumer(writer, to.start))
			m.Positions.store(c.ID, claim.Position)
		} else if failure.Of(err) != failure.Retry {
			err = m.giveUp(ctx, conns, claim, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return claimed, nil
}
