package cache

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/internal/stream"
	"github.com/pgrank/pgrank/internal/verify"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
	"github.com/pgrank/pgrank/logical"
)

// manySuspects is how many differences gather before they are confirmed.
const manySuspects = 100_000

var errRefilled = errors.New("the cache was filled again while it was being checked")

// A check goes through the table and then through Redis, each page in a snapshot of its own. What
// differs is only a suspect, since Redis is read at another moment.
type check struct {
	*verify.Check
	keys       keyspace.Cache
	comparison *Comparison
	suspects   Differences
}

// Compare always starts from the first row.
func (s Store) Compare(ctx context.Context, c *verify.Check) error {
	keys, owner, err := s.keys(ctx, c.Conns, c.Subject.Name)
	if failure.Of(err) == failure.Postpone { // a check does not wait for Redis to come back
		return failure.Fail.New(database.OneLine(err))
	} else if err != nil {
		return err
	} else if err := keys.Available(ctx, owner); err != nil {
		return err
	}
	k := check{Check: c, keys: keys, suspects: Differences{}}
	if k.comparison, err = newComparison(ctx, c.Subject, keys); err != nil {
		return err
	}
	tables, err := c.FindTables(ctx)
	if err != nil {
		return err
	}
	c.StartPass(tables)
	if err := k.run(ctx); err != nil {
		return err
	}
	c.Pass.Audit.Done = true // there is nothing to audit
	return c.Save(ctx)
}

func (k *check) run(ctx context.Context) error {
	for tour := new(scan.Tour); !tour.Done; {
		err := k.page(ctx, func(s *sourceTable) error {
			rows, err := k.comparison.Page(ctx, s, tour, k.suspects)
			k.Turn(reconcile.Page{Rows: rows})
			return err
		})
		if err != nil {
			return err
		}
	}
	err := k.comparison.Cached(ctx, func(fields []keyspace.Field) error {
		return k.page(ctx, func(s *sourceTable) error {
			found := Differences{}
			err := k.comparison.Fields(ctx, s, fields, found)
			maps.DeleteFunc(found, func(_ keyspace.Field, kind reconcile.Kind) bool { return kind != reconcile.Extra })
			maps.Copy(k.suspects, found)
			return err
		})
	})
	if err != nil {
		return err
	}
	return k.confirm(ctx)
}

// page runs work in a new snapshot of the source.
func (k *check) page(ctx context.Context, work func(*sourceTable) error) error {
	if _, err := k.Conns.Source.BeginTx(ctx, source.ReadOnly); err != nil {
		return err
	}
	if err := k.inSnapshot(ctx, work); err != nil {
		return err
	}
	if _, err := k.Conns.Source.Exec(ctx, `ROLLBACK`); err != nil || len(k.suspects) < manySuspects {
		return err
	}
	return k.confirm(ctx)
}

func (k *check) inSnapshot(ctx context.Context, work func(*sourceTable) error) error {
	tables, err := k.FindTables(ctx)
	if err != nil {
		return err
	}
	snapshot, err := openTable(ctx, k.Conns, k.Subject, tables[0])
	if err != nil {
		return err
	}
	return work(snapshot)
}

// confirm counts the suspects that are drift: in a ready cache, those that still differ from a slot's
// snapshot once it has passed that, and that the stream has not written since.
func (k *check) confirm(ctx context.Context) error {
	drift := k.suspects
	if len(drift) > 0 && k.Subject.State == catalog.Ready && k.comparison.Generation != nil {
		drift = Differences{}
		err := k.AtSlot(ctx, func(slot *source.TemporarySlot) error {
			err := k.inSnapshot(ctx, func(s *sourceTable) error {
				return k.comparison.Fields(ctx, s, slices.Collect(maps.Keys(k.suspects)), drift)
			})
			if err != nil || k.Subject.State != catalog.Ready {
				return err
			}
			return k.dropStreamed(ctx, slot, drift)
		})
		if err = errors.Join(err, k.EndSnapshots(ctx)); err != nil {
			return err
		}
	}
	if replaced, err := k.comparison.Replaced(ctx, k.keys); err != nil {
		return err
	} else if replaced {
		return errRefilled
	}

	var page reconcile.Page
	for _, field := range slices.Sorted(maps.Keys(drift)) {
		d := reconcile.Difference{Kind: drift[field]}
		for _, text := range field.Key() {
			d.Key = append(d.Key, batches.Cell{Kind: batches.Text, Text: []byte(text)})
		}
		page.Differences = append(page.Differences, d)
	}
	k.Turn(page)
	k.suspects = Differences{}
	return nil
}

// dropStreamed removes the rows that the slot streams, up to where Redis is now. It takes each change
// alone, since an insert and a delete would cancel.
func (k *check) dropStreamed(ctx context.Context, slot *source.TemporarySlot, drift Differences) error {
	reach, err := k.comparison.Reach(ctx)
	if err != nil {
		return err
	}
	return stream.Replay(ctx, slot, k.Installed.Publication(), k.Subject, logical.LSN(reach), func(folders []*batches.Folder) error {
		changes := folders[0].Take()
		if changes.Truncated() {
			return scan.ErrMoved
		}
		for change := range changes.All() {
			delete(drift, FieldOf(change.Key))
		}
		return nil
	})
}
