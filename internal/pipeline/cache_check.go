package pipeline

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/source/scan"
	packing "github.com/pgrank/pgrank/internal/store/cache"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
	"github.com/pgrank/pgrank/logical"
)

// manySuspects is how many differences gather before they are tried.
const manySuspects = 100_000

var errRefilled = errors.New("the cache was filled again while it was being checked")

// A cacheCheck goes through the table and then through Redis, each page in a snapshot of its own. What
// differs is only a suspect, since Redis is read at another moment.
type cacheCheck struct {
	*check
	keys       keyspace.Cache
	comparison *packing.Comparison
	suspects   packing.Differences
}

// compareCache always starts from the first row.
func (c *check) compareCache(ctx context.Context) (err error) {
	k := cacheCheck{check: c, suspects: packing.Differences{}}
	if c.subject, err = catalog.Find(ctx, c.ledger, catalog.Cache, c.subject.Name); err != nil {
		return err
	}
	if k.keys, err = c.Redis.Cache(ctx, c.subject.Name); ofRedis(err) {
		return obstacle(oneLine.Replace(err.Error()))
	} else if err != nil {
		return err
	}
	if err := packing.Available(ctx, c.conns.Source, c.installed.Slot, k.keys); err != nil {
		return err
	}
	if k.comparison, err = packing.Compare(ctx, c.subject, k.keys); err != nil {
		return err
	}
	table, err := c.sight(ctx)
	if err != nil {
		return err
	}
	c.closeMeter()
	c.pass, c.meter = reconcile.NewPass(c.subject, c.scheduled, table.Seen), c.Meter(c.subject, table.Rows)
	if err := k.run(ctx); err != nil {
		return err
	}
	c.pass.Audit.Done = true // there is nothing to audit
	return c.pass.Save(ctx, c.ledger)
}

func (k *cacheCheck) run(ctx context.Context) error {
	for tour := new(scan.Tour); !tour.Done; {
		err := k.page(ctx, func(s *packing.Snapshot) error {
			rows, err := k.comparison.Page(ctx, s, tour, k.suspects)
			k.pass.Compared += int64(rows)
			_ = k.meter.Add(rows) // a broken terminal is no reason to stop
			return err
		})
		if err != nil {
			return err
		}
	}
	err := k.comparison.Cached(ctx, func(fields []keyspace.Field) error {
		return k.page(ctx, func(s *packing.Snapshot) error {
			found := packing.Differences{}
			err := k.comparison.Fields(ctx, s, fields, found)
			maps.DeleteFunc(found, func(_ keyspace.Field, kind reconcile.Kind) bool { return kind != reconcile.Extra })
			maps.Copy(k.suspects, found)
			return err
		})
	})
	if err != nil {
		return err
	}
	return k.try(ctx)
}

// page runs work in a new snapshot of the source.
func (k *cacheCheck) page(ctx context.Context, work func(*packing.Snapshot) error) error {
	if _, err := k.conns.Source.BeginTx(ctx, readOnly); err != nil {
		return err
	}
	if err := k.inSnapshot(ctx, work); err != nil {
		return err
	}
	if _, err := k.conns.Source.Exec(ctx, `ROLLBACK`); err != nil || len(k.suspects) < manySuspects {
		return err
	}
	return k.try(ctx)
}

func (k *cacheCheck) inSnapshot(ctx context.Context, work func(*packing.Snapshot) error) error {
	table, err := k.sight(ctx)
	if err != nil {
		return err
	}
	snapshot, err := packing.See(ctx, k.conns, k.subject, table)
	if err != nil {
		return err
	}
	return work(snapshot)
}

// try counts the suspects that are drift: in a ready cache, those that still differ from a slot's
// snapshot once it has passed that, and that the stream has not written since.
func (k *cacheCheck) try(ctx context.Context) error {
	drift := k.suspects
	if len(drift) > 0 && k.subject.State == catalog.Ready && k.comparison.Generation != nil {
		drift = packing.Differences{}
		err := k.overtake(ctx, func(slot temporarySlot) error {
			err := k.inSnapshot(ctx, func(s *packing.Snapshot) error {
				return k.comparison.Fields(ctx, s, slices.Collect(maps.Keys(k.suspects)), drift)
			})
			if err != nil || k.subject.State != catalog.Ready {
				return err
			}
			return k.acquit(ctx, slot, drift)
		})
		if err = errors.Join(err, k.thaw(ctx)); err != nil {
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
	k.pass.Turn(k.subject, page)
	k.suspects = packing.Differences{}
	return nil
}

// acquit removes the rows that the slot streams, up to where Redis is now. It takes each change
// alone, since an insert and a delete would cancel.
func (k *cacheCheck) acquit(ctx context.Context, slot temporarySlot, drift packing.Differences) error {
	reach, err := k.comparison.Reach(ctx)
	if err != nil {
		return err
	}
	stream, err := slot.conn.Start(ctx, slot.name, k.installed.Publication(), slot.start)
	if err != nil {
		return err
	}
	defer stream.Close()
	return replay(ctx, stream, k.subject, slot.start, logical.LSN(reach), func(folder *batches.Folder) error {
		changes := folder.Take()
		if changes.Truncated() {
			return scan.ErrMoved
		}
		for change := range changes.All() {
			delete(drift, packing.FieldOf(change.Key))
		}
		return nil
	})
}
