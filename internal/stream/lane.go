package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/logical"
)

// catchUpSpan is how long a transaction may go on taking loads from a deep queue. Large batches put the
// counting off until the commit, so fewer commits are much less work.
const catchUpSpan = 30 * time.Second

// A lane writes the loads of one queue, on a pair of connections.
type lane struct {
	*Config
	backlog   *backlog
	queue     *queue
	positions *Positions
	conns     database.Pair
	sessions  waits.Sessions
	// snapshots counts the jobs that wait for a snapshot, and so for every open transaction on the source's server.
	snapshots *atomic.Int32

	clock       clock
	loads       int       // taken so far
	heartbeat   time.Time // when every consumer is next written, with changes or without
	quiet       quietPace
	rest        restPace
	wanted      time.Time // when some writer next wants a batch; zero for never
	tx          *transactionOnTarget
	firstCommit logical.LSN // no transaction commits before this position
}

// A transactionOnTarget stays open between the loads of a large source transaction or a deep queue.
type transactionOnTarget struct {
	pgx.Tx
	begun   time.Time
	partial bool          // the latest load ended inside a source transaction
	timeout time.Duration // of each statement; zero for none
	writes  []*write
}

// A write is what one consumer has done in the open transaction.
type write struct {
	*consumer
	before  catalog.Consumer // its claim, for a rollback
	changes int
	// The numbers of the first load that had changes for it, or zero, and of the latest that it has been given.
	firstChanged, latest int
	spent                time.Duration
}

// A consumerError is an error that came of work on one consumer.
type consumerError struct {
	error
	consumer *consumer
}

func (e *consumerError) Unwrap() error { return e.error }

// errSlow says that a consumer has kept the others in its lane waiting for too long.
var errSlow = errors.New("it is too slow to share a transaction")

// next waits for a load.
func (l *lane) next(ctx context.Context) (load, error) {
	for {
		if l.tx == nil {
			l.takeRest(ctx)
		}
		wait := time.Until(l.heartbeat)
		if l.quiet.owed {
			wait = min(wait, time.Until(l.quiet.due))
		}
		if !l.wanted.IsZero() {
			wait = min(wait, time.Until(l.wanted))
		}
		select {
		case <-l.queue.due:
		case <-time.After(max(wait, l.leastWait())):
		case <-ctx.Done():
		}
		if next, taken, err := l.backlog.take(ctx, l.queue); taken || err != nil {
			l.loads++
			next.number = l.loads
			return next, err
		}
	}
}

// takeRest lets changes gather, unless somebody is waiting for them.
func (l *lane) takeRest(ctx context.Context) {
	for began := time.Now(); ; {
		span, before := l.restLength(), l.queue.arrivals.Load()
		select {
		case <-l.queue.urgent:
			return
		case <-ctx.Done():
			return
		case <-time.After(span):
		}
		if !l.rest.goesOn(l.queue.arrivals.Load()-before, span, time.Since(began)) || isPast(l.wanted) {
			return
		}
	}
}

// restLength ends a long rest early for a writer that wants a batch.
func (l *lane) restLength() time.Duration {
	if l.wanted.IsZero() {
		return l.rest.length()
	}
	return min(l.rest.length(), max(time.Until(l.wanted), shortestRest))
}

// leastWait keeps an overdue heartbeat from spinning while a source transaction is being read.
func (l *lane) leastWait() time.Duration {
	if l.heartbeat.IsZero() {
		return 0
	}
	return shortestRest
}

// apply writes a load, and commits unless more belongs in the same transaction. A consumer with no
// changes is left out until its position is awaited, its turn or the heartbeat is due, or its writer asks.
// One that is stored outside the target gets no turn, since each would be a write to another server.
func (l *lane) apply(ctx context.Context, next load) error {
	beating := !time.Now().Before(l.heartbeat)
	quietsTurn := !time.Now().Before(l.quiet.due)
	var due []share
	var scopes []waits.Scope
	l.quiet.owed = false
	for _, s := range next.shares {
		switch behind := s.transactional && s.claim.Position < next.changed; {
		case errors.Is(s.broken, catalog.ErrPartitionsChanged): // and the source's catalog is to say which
			return cmp.Or[error](l.awaitVisible(ctx, []share{s}, nil), &consumerError{s.broken, s.consumer})
		case s.broken != nil:
			return &consumerError{s.broken, s.consumer}
		case s.read > 0, beating, behind && quietsTurn, s.claim.Position < next.awaited, l.tx.wrote(s.consumer) != nil, isPast(s.writer.Due()):
			due, scopes = append(due, s), append(scopes, waits.Scope(s.claim.ID))
		case behind:
			l.quiet.owed = true
		}
	}
	if len(due) == 0 && l.tx == nil {
		l.wanted = earliestDue(next.shares)
		return nil
	}
	activity := waits.Activity{Scopes: scopes, Sessions: l.sessions, IfLong: "a batch of changes that takes long to apply"}
	err := l.Waits.During(activity, func() error { return l.write(ctx, next, due, scopes) })
	if err == nil && beating {
		l.heartbeat = time.Now().Add(pace.Heartbeat)
	}
	l.wanted = earliestDue(next.shares)
	return err
}

// isPast takes zero for never.
func isPast(t time.Time) bool { return !t.IsZero() && !time.Now().Before(t) }

// earliestDue returns zero if no writer wants a batch.
func earliestDue(shares []share) (earliest time.Time) {
	for _, s := range shares {
		if due := s.writer.Due(); !due.IsZero() && (earliest.IsZero() || due.Before(earliest)) {
			earliest = due
		}
	}
	return earliest
}

func (l *lane) write(ctx context.Context, next load, due []share, scopes []waits.Scope) error {
	if err := l.awaitVisible(ctx, due, scopes); err != nil {
		return err
	}
	asOf, err := l.clock.reached(ctx, l.conns.Source, next.progress)
	if err != nil {
		return err
	}
	if err := l.begin(ctx, next); err != nil {
		return err
	}
	var onQuiet time.Duration
	for _, s := range due {
		began := time.Now()
		if err := l.writeShare(ctx, s, next, asOf); err != nil {
			return &consumerError{err, s.consumer}
		} else if s.read == 0 {
			onQuiet += time.Since(began)
		}
	}
	if onQuiet > 0 {
		l.quiet.stored(time.Now(), onQuiet)
	}

	slowest := l.tx.slowest()
	overdue := l.tx.timeout > 0 && slowest.spent > l.tx.timeout
	switch l.tx.partial = slices.ContainsFunc(due, func(s share) bool { return s.partial }); {
	case l.tx.partial && overdue:
		return &consumerError{errSlow, slowest.consumer}
	case l.tx.partial, next.position < l.firstCommit, l.deep() && !overdue && time.Since(l.tx.begun) < catchUpSpan && l.snapshots.Load() == 0:
		return nil
	}
	return l.commit(ctx)
}

// deep reports whether so much has gathered during a load that readers are far behind in any case.
func (l *lane) deep() bool { return l.queue.size.Load() >= int64(min(l.backlog.limit/4, 512<<10)) }

// begin opens a transaction unless one is open, and limits its statements if consumers share it.
func (l *lane) begin(ctx context.Context, next load) (err error) {
	var timeout time.Duration
	if len(next.shares) > 1 {
		timeout = l.tx.allowance(next)
	}
	limit := fmt.Sprintf("SET LOCAL statement_timeout = %d", timeout.Milliseconds())
	if l.tx != nil {
		_, err = l.tx.Exec(ctx, limit)
	} else {
		l.tx = &transactionOnTarget{begun: time.Now()}
		l.tx.Tx, err = l.conns.Target.BeginTx(ctx, pgx.TxOptions{BeginQuery: "BEGIN; " + limit})
		// A cache leaves no dead rows to speak of.
		if err == nil && slices.ContainsFunc(next.shares, func(s share) bool { return s.transactional }) {
			err = l.rest.watchHorizon(ctx, l.tx)
		}
	}
	if err != nil {
		return fmt.Errorf("begin a batch: %w", err)
	}
	l.tx.timeout = timeout
	return nil
}

// allowance is how long one consumer may take in the transaction. Where every consumer has much to
// apply, none of them is slow for taking the time that this needs.
func (t *transactionOnTarget) allowance(next load) time.Duration {
	const perChange = 100 * time.Microsecond

	fewest := -1
	for _, s := range next.shares {
		changes := s.changes.Len()
		if w := t.wrote(s.consumer); w != nil && w.latest != next.number {
			changes += w.changes
		}
		if fewest < 0 || changes < fewest {
			fewest = changes
		}
	}
	return pace.Slow + time.Duration(fewest)*perChange
}

func (l *lane) writeShare(ctx context.Context, s share, p load, asOf time.Time) error {
	w := l.tx.wrote(s.consumer)
	if w != nil && w.latest == p.number {
		return nil // before another consumer left the load
	}
	facts, err := l.check(ctx, s)
	if err != nil {
		return err
	}
	if w == nil {
		w = &write{consumer: s.consumer, before: s.claim.Consumer}
		l.tx.writes = append(l.tx.writes, w)
	}
	w.latest = p.number
	began := time.Now()
	if err = s.claim.Note(ctx, l.tx, facts); err == nil {
		if p.position >= s.from && p.latest.lsn > s.claim.LastCommit {
			s.claim.LastCommit, s.claim.LastCommitAt = p.latest.lsn, p.latest.at
		}
		err = s.writer.Apply(ctx, l.conns.Source, l.tx, Batch{
			Changes: s.changes, Partial: s.partial, To: max(p.position, s.claim.Position), AsOf: asOf, Awaited: s.claim.Position < p.awaited,
		})
	}
	if w.spent += time.Since(began); errors.Is(err, catalog.ErrTaken) { // so it has written nothing
		l.tx.writes = slices.DeleteFunc(l.tx.writes, func(other *write) bool { return other == w })
	} else if err == nil && s.read > 0 {
		w.changes, w.firstChanged = w.changes+s.changes.Len(), cmp.Or(w.firstChanged, p.number)
		l.Counters.Changes(s.claim.Consumer, s.read, s.changes.Len())
	}
	return err
}

func (l *lane) commit(ctx context.Context) error {
	for _, w := range l.tx.writes {
		began := time.Now()
		if err := w.writer.Finish(ctx, l.tx); err != nil {
			return &consumerError{err, w.consumer}
		}
		w.spent += time.Since(began)
	}
	if err := l.tx.Commit(ctx); err != nil {
		return fmt.Errorf("commit a batch: %w", err)
	}
	changed := false
	for _, w := range l.tx.writes {
		l.positions.store(w.claim.ID, w.claim.Position)
		w.took, w.overdue = w.spent, l.tx.timeout > 0 && w.spent > l.tx.timeout
		if changed = changed || w.firstChanged > 0; w.firstChanged > 0 || w.commits > 0 { // the first batch is often empty
			l.Waits.Clear(waits.Scope(w.claim.ID))
		}
		w.commits++
	}
	if l.rest.took = time.Since(l.tx.begun); changed {
		l.Counters.Batch(l.rest.took)
	}
	l.tx = nil
	return nil
}

// rollBack undoes the open transaction, if there is one.
func (l *lane) rollBack(ctx context.Context) error {
	tx := l.tx
	if l.tx = nil; tx == nil {
		return nil
	}
	for _, w := range tx.writes {
		w.claim.Consumer = w.before
		w.writer.RolledBack()
	}
	return tx.Rollback(ctx)
}

// wrote returns nil if the consumer has not been written in the transaction, which may be nil.
func (t *transactionOnTarget) wrote(c *consumer) *write {
	if t == nil {
		return nil
	}
	if i := slices.IndexFunc(t.writes, func(w *write) bool { return w.consumer == c }); i >= 0 {
		return t.writes[i]
	}
	return nil
}

func (t *transactionOnTarget) slowest() (slowest write) {
	for _, w := range t.writes {
		if w.spent > slowest.spent {
			slowest = *w
		}
	}
	return slowest
}

// awaitVisible waits until queries see the shares' transactions, and with them whatever those did to a table's
// definition. A commit is streamed a moment sooner, or much sooner if it waits for a synchronous standby.
func (l *lane) awaitVisible(ctx context.Context, shares []share, scopes []waits.Scope) error {
	var xids []uint32
	for _, s := range shares {
		xids = append(xids, s.xids...)
	}
	for pause := time.Millisecond / 4; len(xids) > 0; pause = min(2*pause, pace.Tick) {
		snapshot, err := source.CurrentSnapshot(ctx, l.conns.Source)
		if xids = slices.DeleteFunc(xids, snapshot.Sees); err != nil || len(xids) == 0 {
			return err
		}
		for _, scope := range scopes {
			if pause == pace.Tick {
				l.Waits.Note(scope, "a synchronous standby of the source to confirm a commit", 4*pace.Tick)
			}
		}
		if err := pace.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}
