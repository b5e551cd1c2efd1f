package torture

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
)

//go:embed sql/read.sql
var readSQL string

const (
	writers, readers = 4, 2

	seats = 1000 // each starts with two players
	teams = 220  // the players start in 200, so that the rest are groups that come into being
)

// load is the writers and the readers. They reach the servers directly, so only a crash stops them.
type load struct {
	stop    context.CancelFunc
	clients sync.WaitGroup
	writing sync.RWMutex // each writer holds it for a transaction
	// A daemon that cannot keep up commits only every 30 seconds. So that a busy machine is not
	// taken for a hang, the writers slow down while the run is kept waiting.
	eased atomic.Bool

	commits, reads atomic.Int64
}

func (r *run) startLoad(random *rand.Rand) {
	var ctx context.Context
	ctx, r.load.stop = context.WithCancel(r.ctx)
	r.t.Cleanup(r.stopLoad)
	start := func(s *server, durable bool, step func(context.Context, *pgx.Conn) error) {
		r.load.clients.Go(func() {
			if err := repeat(ctx, s.url, durable, step); err != nil {
				r.fail(err)
			}
		})
	}
	fork := func() *rand.Rand { return rand.New(rand.NewPCG(random.Uint64(), random.Uint64())) }
	for i := range writers {
		// A crash takes back some commits that others have seen, but that no index may keep.
		start(r.source, i%2 == 0, writer{&r.load, fork()}.write)
	}
	for range readers {
		start(r.target, false, reader{&r.load, &r.indexes, fork(), map[string]int64{}}.read)
	}
	start(r.source, false, r.readCache(fork()))
}

func (r *run) stopLoad() {
	r.load.stop()
	r.load.clients.Wait()
}

// repeat runs step until ctx ends, or it fails for another reason than a lost connection.
func repeat(ctx context.Context, url string, durable bool, step func(context.Context, *pgx.Conn) error) error {
	for sleep(ctx, 50*time.Millisecond) == nil {
		conn, err := connect(ctx, url, durable)
		if err != nil {
			continue
		}
		for err == nil {
			err = step(ctx, conn)
		}
		lost := conn.IsClosed()
		database.Close(conn)
		if !lost && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

type writer struct {
	*load
	random *rand.Rand
}

// moves are those of play.sql. Only the first three are ever large, so the table keeps about its size.
var moves = []string{"pay", "disperse", "rekey", "pay", "pay", "transfer", "join", "leave", "swap keys", "promote", "boost"}

// write runs one transaction, which stays open between its moves so that others overtake it.
func (w writer) write(ctx context.Context, conn *pgx.Conn) error {
	rest := upTo(w.random, 200*time.Millisecond)
	if w.eased.Load() {
		rest *= 10
	}
	if err := sleep(ctx, rest); err != nil {
		return err
	}
	w.writing.RLock()
	defer w.writing.RUnlock()

	tx, err := conn.Begin(ctx)
	if err != nil {
		return err
	}
	for range 1 + w.random.IntN(2) {
		move, seat, reach := moves[w.random.IntN(len(moves))], w.random.IntN(seats), 2+w.random.IntN(5)
		if w.random.IntN(150) == 0 { // more than a batch holds, and enough to put the counting off
			move, seat, reach = moves[w.random.IntN(3)], seat/4, seats*3/2
		}
		if _, err := tx.Exec(ctx, `CALL play($1, $2, $3, $4, $5)`, move, seat, reach, w.random.IntN(21)-10, w.random.IntN(teams)); err != nil {
			return fmt.Errorf("play %s: %w", move, err)
		}
		if err := sleep(ctx, upTo(w.random, 20*time.Millisecond)); err != nil {
			return err
		}
	}
	if w.random.IntN(10) == 0 {
		return tx.Rollback(ctx)
	}
	if err = tx.Commit(ctx); err == nil {
		w.commits.Add(1)
	}
	return err
}

type reader struct {
	*load
	indexes  *roster
	random   *rand.Rand
	receipts map[string]int64 // what they were worth in each index when it last answered
}

// reading is the row of read.sql.
type reading struct{ Total, Receipts, Misplaced int64 }

// read checks one index, and then rests so as to leave most of the processor to the daemon.
func (r reader) read(ctx context.Context, conn *pgx.Conn) error {
	const notBuilt = "55000"

	began := time.Now()
	r.indexes.RLock()
	name := r.indexes.all[r.random.IntN(len(r.indexes.all))].name
	rows, err := inSchema(ctx, conn, name, readSQL, 50+r.random.IntN(200), pgx.RowToStructByPos[reading])
	r.indexes.RUnlock()

	switch before, answered := r.receipts[name]; {
	case database.SQLState(err) == notBuilt && !answered:
	case err != nil:
		return fmt.Errorf("read %s: %w", name, err)
	case rows[0].Total != 0:
		return fmt.Errorf("the points in %s sum to %d, and not to zero", name, rows[0].Total)
	case rows[0].Misplaced != 0:
		return fmt.Errorf("%d ranks in %s are missing or wrong", rows[0].Misplaced, name)
	case rows[0].Receipts < before:
		return fmt.Errorf("%s went back in time, from %d receipts to %d", name, before, rows[0].Receipts)
	default:
		r.receipts[name] = rows[0].Receipts
		r.reads.Add(1)
	}
	return sleep(ctx, 20*time.Millisecond+min(6*time.Since(began), 500*time.Millisecond))
}

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(limit)))
}
