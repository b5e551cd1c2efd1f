package web

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/board"
	"github.com/pgrank/pgrank/internal/catalog"
)

const (
	measureEvery = 10 * time.Second
	// measureBudget is how long one overview may go on starting to measure. The rest wait for the next.
	measureBudget = 500 * time.Millisecond
)

var sizeLimits = board.Limits{Statement: time.Second}

// A size is that of one consumer. A part that could not be measured is nil.
type size struct {
	Entries, DiskBytes *int64

	measured time.Time
	id       string
	state    catalog.State
}

// measure renews the sizes that are old, oldest first, and returns those of the given consumers by name.
func (s *site) measure(consumers []catalog.Consumer, known map[string]size) map[string]size {
	sizes := map[string]size{}
	var due []catalog.Consumer
	for _, c := range consumers {
		if last := known[c.Name]; last.id == c.ID && last.state == c.State {
			sizes[c.Name] = last
		}
		if time.Since(sizes[c.Name].measured) > measureEvery {
			due = append(due, c)
		}
	}
	if len(due) == 0 {
		return sizes
	}
	slices.SortStableFunc(due, func(a, b catalog.Consumer) int { return sizes[a.Name].measured.Compare(sizes[b.Name].measured) })

	// The overview matters most when something is wrong, so it does without whatever cannot be measured.
	waiting, cancel := context.WithTimeout(s.reader.ctx, measureBudget)
	defer cancel()
	_ = s.reader.with(waiting, func(ctx context.Context, target *pgx.Conn) error {
		began := time.Now()
		for _, c := range due {
			found := size{measured: time.Now(), id: c.ID, state: c.State}
			if c.Kind == catalog.Cache {
				found.Entries = s.cachedRows(ctx, c)
			} else {
				found.Entries, found.DiskBytes = measureIndex(ctx, target, c)
			}
			if sizes[c.Name] = found; time.Since(began) > measureBudget {
				break
			}
		}
		return nil
	})
	return sizes
}

func measureIndex(ctx context.Context, target *pgx.Conn, c catalog.Consumer) (entries, diskBytes *int64) {
	_ = board.Read(ctx, target, c.Name, sizeLimits, func(b board.Board) error {
		bytes, err := b.DiskBytes(ctx)
		if diskBytes = unlessFailed(bytes, err); err != nil || !c.Answers() {
			return err
		}
		count, err := b.Entries(ctx)
		entries = unlessFailed(count, err)
		return err
	})
	return entries, diskBytes
}

func (s *site) cachedRows(ctx context.Context, c catalog.Consumer) *int64 {
	if !c.Answers() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, sizeLimits.Statement)
	defer cancel()
	keys, err := s.Redis.Cache(ctx, c.Name)
	if err != nil {
		return nil
	}
	return unlessFailed(keys.Rows(ctx))
}

func unlessFailed(n int64, err error) *int64 {
	if err != nil {
		return nil
	}
	return &n
}
