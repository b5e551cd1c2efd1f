package stream

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pgrank/pgrank/decode"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/logical"
)

// These tests give a reader decoded messages. Each table has the columns id and text, and its OID for a name.

type script struct {
	*reader
	t    *testing.T
	keys int
}

func newScript(t *testing.T, limit int) *script {
	s := &script{reader: newReader(newBacklog(0, limit)), t: t}
	for oid := range uint32(3) {
		s.send(&decode.Relation{ID: oid, Columns: []decode.Column{{Name: "id", Key: true}, {Name: "text"}}})
	}
	return s
}

// follow adds a consumer of a table, in a queue of its own.
func (s *script) follow(oid uint32, from logical.LSN, detachable bool) (*consumer, *queue) {
	c := &consumer{tables: []*table{newTable(catalog.Input{Columns: []string{"id", "text"}, Identity: []int{0}}, oid, nil)}, from: from}
	q := newQueue(detachable)
	s.move(c, nil, q)
	return c, q
}

func (s *script) send(m decode.Message) {
	if err := s.message(s.t.Context(), m); err != nil && s.t.Context().Err() == nil {
		s.t.Error(err)
	}
}

// transact inserts a row of a kilobyte into each of the tables, in a transaction that ends just after at.
func (s *script) transact(at logical.LSN, tables ...uint32) {
	s.send(&decode.Begin{FinalLSN: uint64(at), Xid: uint32(at)})
	for _, oid := range tables {
		s.keys++
		s.send(&decode.Insert{RelationID: oid, New: decode.Tuple{
			{Kind: decode.Text, Text: []byte(strconv.Itoa(s.keys))}, {Kind: decode.Text, Text: []byte(strings.Repeat("x", 1000))}}})
	}
	s.send(&decode.Commit{EndLSN: uint64(at + 1)})
}

func (s *script) mustTake(q *queue) load {
	s.t.Helper()
	l, taken, err := s.take(s.t.Context(), q)
	if err != nil || !taken {
		s.t.Fatalf("nothing was taken (error: %v)", err)
	}
	return l
}

func TestEachQueueHasItsOwnChangesFromItsOwnPosition(t *testing.T) {
	s := newScript(t, 1<<20)
	_, first := s.follow(1, 0, true)
	_, late := s.follow(1, 20, true)
	_, other := s.follow(2, 0, true)
	s.transact(10, 1, 1)
	if l := s.mustTake(first); l.shares[0].changes.Len() != 2 || l.position != 11 {
		t.Errorf("the first load has %d changes up to %s", l.shares[0].changes.Len(), l.position)
	}
	s.transact(20, 1)
	s.transact(30, 1, 2)
	for q, want := range map[*queue][]uint32{first: {20, 30}, late: {20, 30}, other: {30}} {
		if l := s.mustTake(q); !slices.Equal(l.shares[0].xids, want) || l.shares[0].changes.Len() != len(want) || l.shares[0].partial {
			t.Errorf("got %+v, want the transactions %v", l.shares[0], want)
		}
	}
}

func TestOnlyAFullQueueSplitsATransaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 200_000

		s := newScript(t, limit)
		_, large := s.follow(1, 0, false)
		_, small := s.follow(2, 0, false)
		go s.transact(10, append([]uint32{2}, slices.Repeat([]uint32{1}, 500)...)...)

		rows, parts := 0, 0
		for partial := true; partial; parts++ {
			synctest.Wait()
			if size := large.size.Load(); size > limit {
				t.Errorf("the queue holds %d bytes", size)
			}
			if _, taken, _ := s.take(t.Context(), small); taken && s.open {
				t.Error("the small queue was given a part of the transaction")
			}
			share := s.mustTake(large).shares[0]
			rows, partial = rows+share.changes.Len(), share.partial
		}
		if rows != 500 || parts < 3 {
			t.Errorf("%d rows came in %d parts", rows, parts)
		}
	})
}

func TestFullQueueIsDetachedOnlyIfItCanBeAndHoldsOthersUp(t *testing.T) {
	for name, c := range map[string]struct{ detachable, alone, detached bool }{
		"an index":       {detachable: true, detached: true},
		"a cache":        {},
		"an index alone": {detachable: true, alone: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newScript(t, 100_000)
			_, stuck := s.follow(1, 0, c.detachable)
			if !c.alone {
				s.follow(2, 0, true)
			}
			began, done := time.Now(), make(chan time.Duration, 1)
			go func() {
				s.transact(10, slices.Repeat([]uint32{1}, 100)...)
				done <- time.Since(began)
			}()
			time.Sleep(time.Minute)
			if finished := len(done) > 0; finished != c.detached || s.mustTake(stuck).detached != c.detached {
				t.Errorf("%s: the reader has finished: %t", name, finished)
			} else if finished && <-done != s.patience {
				t.Errorf("%s: the reader did not wait for exactly %s", name, s.patience)
			}
			for synctest.Wait(); !c.detached && len(done) == 0; synctest.Wait() {
				s.mustTake(stuck)
			}
		})
	}
}

func TestConsumerMovesWithItsChanges(t *testing.T) {
	s := newScript(t, 1<<20)
	moving, from := s.follow(1, 0, true)
	_, to := s.follow(2, 0, true)
	s.transact(10, 1, 2)
	size := from.size.Load() + to.size.Load()
	s.move(moving, from, to)
	if len(s.queues) != 1 || to.size.Load() != size || len(s.mustTake(to).shares) != 2 {
		t.Errorf("the backlog has %d queues", len(s.queues))
	}
}

func TestReaderEndsExactlyAtItsLimit(t *testing.T) {
	s := newScript(t, 1<<20)
	_, q := s.follow(1, 0, false)
	s.until = 15
	s.transact(10, 1)
	if err := s.message(context.Background(), &decode.Begin{FinalLSN: 15}); !errors.Is(err, errEnd) {
		t.Fatalf("got %v", err)
	}
	if l := s.mustTake(q); l.position != 15 || l.awaited != 15 || l.latest.lsn != 10 {
		t.Errorf("got %+v", l.progress)
	}
}

func TestConsumerThatCannotFollowBreaksAlone(t *testing.T) {
	s := newScript(t, 1<<20)
	lacking, first := s.follow(1, 0, true)
	lacking.tables[0].columns = []string{"id", "gone"}
	restored, second := s.follow(1, 30, true)
	restored.last, restored.awaited = commit{lsn: 5}, true
	_, sound := s.follow(1, 0, true)
	s.transact(10, 1)
	if err := s.mustTake(first).shares[0].broken; failure.Of(err) != failure.Repair || !strings.Contains(err.Error(), `"gone"`) {
		t.Errorf("a lost column gave %v", err)
	}
	if err := s.mustTake(second).shares[0].broken; !errors.Is(err, catalog.ErrOtherSource) {
		t.Errorf("a last commit that never came again gave %v", err)
	}
	if share := s.mustTake(sound).shares[0]; share.broken != nil || share.changes.Len() != 1 {
		t.Errorf("the sound consumer got %+v", share)
	}
}

func TestProbationDoublesOnlyForThoseThatAreSoonSlowAgain(t *testing.T) {
	var p probation
	now := time.Now()
	for _, want := range []time.Duration{2, 4, 8} {
		if p.renew(now); p.length != want*time.Second {
			t.Fatalf("got %s, want %d seconds", p.length, want)
		}
		now = p.until
	}
	if p.renew(now.Add(time.Hour)); p.length != shortestProbation {
		t.Errorf("after an hour it is %s", p.length)
	}
}
