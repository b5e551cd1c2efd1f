package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
	"github.com/pgrank/pgrank/sql"
)

// roundSpan is how long a check keeps one pair of snapshots, which hold vacuum back.
const roundSpan = 20 * time.Second

// An obstacle is why a consumer cannot be compared with its table.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// A check finds a consumer's drift, and writes nothing but how far it has got.
type check struct {
	Options
	subject   catalog.Consumer
	scheduled bool
	restart   bool // do not go on with an interrupted check

	conns     database.Pair
	ledger    *pgx.Conn // to the target, outside the snapshot
	installed sql.Installation
	meter     Meter

	pass    *reconcile.Pass
	resumed int64 // the rows that an interrupted check had compared
}

// run outlasts cut connections, going on each time from the last page.
func (c *check) run(ctx context.Context) error {
	defer c.closeMeter()
	var failures streak
	for {
		before := c.findings().Compared
		err := c.attempt(ctx)
		if _, stuck := errors.AsType[obstacle](err); err == nil || stuck || Refused(err) || ctx.Err() != nil {
			return err
		}
		if c.findings().Compared > before {
			failures = streak{}
		}
		pause := failures.fail()
		if time.Since(failures.first) > patience {
			return err
		}
		c.Log.Warn("check interrupted; will go on", string(c.subject.Kind), c.subject.Name, "rows", c.findings().Compared, "error", database.Explain(err))
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *check) findings() reconcile.Findings {
	if c.pass == nil {
		return reconcile.Findings{}
	}
	return c.pass.Findings
}

func (c *check) attempt(ctx context.Context) (err error) {
	if c.conns, err = c.Connect(ctx); err != nil {
		return err
	}
	defer c.conns.Close()
	if c.ledger, err = c.Target.Connect(ctx); err != nil {
		return err
	}
	defer database.Close(c.ledger)
	// A page that a crash forgets is only compared again.
	if _, err := c.ledger.Exec(ctx, `SET synchronous_commit = off`); err != nil {
		return err
	}
	if c.installed, err = sql.Installed(ctx, c.ledger); err != nil {
		return err
	}

	if c.subject.Kind == catalog.Cache {
		return c.compareCache(ctx)
	}
	return c.compareIndex(ctx)
}

func (c *check) compareIndex(ctx context.Context) error {
	for freeze := c.freeze; c.pass == nil || !c.pass.Cursor.Done; {
		if err := c.round(ctx, freeze); errors.Is(err, errLagUnknown) {
			freeze = c.freezeAtSlot
		} else if err != nil {
			return err
		}
		if err := c.thaw(ctx); err != nil {
			return err
		}
	}
	for !c.pass.Audit.Done {
		if err := c.pass.Audit.Next(ctx, c.conns.Target, c.subject, &c.pass.Findings); err != nil {
			return err
		}
		if err := c.pass.Save(ctx, c.ledger); err != nil {
			return err
		}
	}
	return nil
}

// round compares pages in one pair of snapshots.
func (c *check) round(ctx context.Context, freeze func(context.Context) (lag, error)) error {
	drift, err := freeze(ctx)
	if err != nil {
		return err
	}
	comparison, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	for began := time.Now(); !c.pass.Cursor.Done && time.Since(began) < roundSpan; {
		page, err := comparison.Next(ctx, c.pass.Cursor)
		if err == nil && len(page.Differences) > 0 {
			page.Differences, err = drift(ctx, comparison.Source, page.Differences)
		}
		if err != nil {
			return err
		}
		c.pass.Turn(c.subject, page)
		_ = c.meter.Add(page.Rows) // a broken terminal is no reason to stop
		if err := c.pass.Save(ctx, c.ledger); err != nil {
			return err
		}
	}
	return nil
}

// sight finds the table in the source's snapshot.
func (c *check) sight(ctx context.Context) (scan.Table, error) {
	if !c.subject.Answers() {
		return scan.Table{}, obstacle(fmt.Sprintf("it is %s, and has no answers to check", c.subject.State))
	}
	located, err := c.subject.Locate(ctx, c.conns.Source, c.installed.Publication())
	if err != nil {
		return scan.Table{}, err
	} else if located.OID == 0 {
		return scan.Table{}, obstacle(fmt.Sprintf("table %s no longer exists on the source", c.subject.Table))
	}
	return scan.Sight(ctx, c.conns.Source, located.OID)
}

// prepare readies the snapshots of an index. It starts a pass if there is none, or if the index has been
// repaired under the one there is.
func (c *check) prepare(ctx context.Context) (*reconcile.Comparison, error) {
	table, err := c.sight(ctx)
	if err != nil {
		return nil, err
	}
	if c.pass == nil || !c.pass.Filled.Equal(c.subject.FilledAsOf) {
		pass := reconcile.NewPass(c.subject, c.scheduled, table.Seen)
		if !c.restart {
			if err := pass.Resume(ctx, c.ledger, time.Time{}); err != nil {
				return nil, err
			}
		}
		c.closeMeter()
		c.pass, c.resumed, c.meter = pass, pass.Compared, c.Meter(c.subject, table.Rows)
		_ = c.meter.Add(int(c.resumed))
		if c.resumed > 0 {
			c.Log.Info("going on with an interrupted check", "index", c.subject.Name, "rows", c.resumed, "estimate", table.Rows)
		} else if !c.scheduled {
			c.Log.Info("comparing the index with its table", "index", c.subject.Name, "estimate", table.Rows)
		}
	}
	source, err := scan.Source(ctx, c.conns, c.subject.Name, table)
	if err != nil {
		return nil, err
	}
	return c.newComparison(ctx, c.conns.Target, c.subject, source)
}

func (c *check) closeMeter() {
	if c.meter != nil {
		c.meter.Close()
	}
}
