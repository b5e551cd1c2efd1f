// Package verify compares an index or a cache with its table, and tells drift from changes that are on
// their way. It never pauses the daemon, and writes nothing but how far it has got.
//
// A report has up to five sample keys of each kind of drift. If the side tables have lost a B-tree, the rows
// are not compared, and the repair builds a new version.
package verify

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
	"github.com/pgrank/pgrank/sql"
)

// A Comparer is what a check needs of the place where a consumer's rows are.
type Comparer interface {
	// Compare takes the check's pass to its end. After an error it is called again, on new connections.
	Compare(ctx context.Context, c *Check) error
}

// A Check is one comparison of one consumer.
type Check struct {
	database.Addresses
	Subject  catalog.Consumer // as the check last saw it
	Comparer Comparer
	// AwaitPresent returns once the subject has applied all that was committed before the call, or is not ready.
	AwaitPresent func(context.Context) error

	Scheduled  bool // by a daemon, whose passes are kept apart from a command's
	Restart    bool // do not go on with an interrupted check
	BatchBytes int
	LookBack   time.Duration // of a poll
	Log        *slog.Logger
	NewMeter   monitor.NewMeter

	// Run sets these for the comparer.
	Conns     database.Pair
	Installed sql.Installation
	Pass      *reconcile.Pass // nil until the comparer starts one
	Resumed   int64           // the rows that an interrupted check had compared

	outside *pgx.Conn // to the target, outside the snapshot
	meter   monitor.Meter
}

// Run outlasts cut connections, going on each time from the last page. An error of the class [failure.Fail]
// or [failure.Repair] says why the consumer cannot be compared.
func (c *Check) Run(ctx context.Context) error {
	defer c.closeMeter()
	var failures pace.Streak
	for {
		before := c.Findings().Compared
		err := c.attempt(ctx)
		if class := failure.Of(err); err == nil || class == failure.Fail || class == failure.Repair || ctx.Err() != nil {
			return err
		}
		if c.Findings().Compared > before {
			failures = pace.Streak{}
		}
		pause := failures.Fail(time.Now())
		if failures.Exhausted(time.Now()) {
			return err
		}
		c.Log.Warn("check interrupted; will go on", string(c.Subject.Kind), c.Subject.Name, "rows", c.Findings().Compared, "error", database.Explain(err))
		if err := pace.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Findings returns what has been found so far.
func (c *Check) Findings() reconcile.Findings {
	if c.Pass == nil {
		return reconcile.Findings{}
	}
	return c.Pass.Findings
}

func (c *Check) attempt(ctx context.Context) (err error) {
	if c.Conns, err = c.Connect(ctx); err != nil {
		return err
	}
	defer c.Conns.Close()
	if c.outside, err = c.Target.Connect(ctx); err != nil {
		return err
	}
	defer database.Close(c.outside)
	// A page that a crash forgets is only compared again.
	if _, err := c.outside.Exec(ctx, `SET synchronous_commit = off`); err != nil {
		return err
	}
	if c.Installed, err = sql.Installed(ctx, c.outside); err != nil {
		return err
	}
	if err := c.findSubject(ctx, c.outside); err != nil && !errors.Is(err, errReplaced) {
		return err
	}
	compared := c.Comparer.Compare(ctx, c)
	// What was found of a version that has left service says nothing, and its tables may have gone meanwhile.
	if err := c.findSubject(ctx, c.outside); errors.Is(err, errReplaced) {
		return err
	}
	return compared
}

var errReplaced = errors.New("a new version of the index has gone into service")

// findSubject reads the subject again. If that is another version by now, it forgets the pass and fails with errReplaced.
func (c *Check) findSubject(ctx context.Context, target *pgx.Conn) error {
	found, err := catalog.Find(ctx, target, catalog.Any, c.Subject.Name)
	if err != nil {
		return err
	}
	replaced := found.ID != c.Subject.ID
	if c.Subject = found; replaced {
		c.Pass, c.Resumed = nil, 0
		return errReplaced
	}
	return nil
}

// StartPass starts at the first row.
func (c *Check) StartPass(tables []scan.Table) {
	c.closeMeter()
	c.Pass, c.meter = reconcile.NewPass(c.Subject, c.Scheduled, tables[0].Seen), c.NewMeter(c.Subject, scan.Rows(tables))
}

// ResumePass goes on with the check's own pass or with an interrupted one. It starts one if there is
// none, or if the consumer has been repaired since.
func (c *Check) ResumePass(ctx context.Context, tables []scan.Table) error {
	if c.Pass != nil && c.Pass.Filled.Equal(c.Subject.FilledAsOf) {
		return nil
	}
	if c.StartPass(tables); !c.Restart {
		if err := c.Pass.Resume(ctx, c.outside, time.Time{}); err != nil {
			c.Pass = nil
			return err
		}
	}
	c.Resumed = c.Pass.Compared
	_ = c.meter.Add(int(c.Resumed))
	if kind := string(c.Subject.Kind); c.Resumed > 0 {
		c.Log.Info("going on with an interrupted check", kind, c.Subject.Name, "rows", c.Resumed, "estimate", scan.Rows(tables))
	} else if !c.Scheduled {
		c.Log.Info("comparing the "+kind+" with its table", kind, c.Subject.Name, "estimate", scan.Rows(tables))
	}
	return nil
}

// Turn moves the pass past a page, whose differences it takes for drift.
func (c *Check) Turn(page reconcile.Page) {
	c.Pass.Turn(c.Subject, page)
	_ = c.meter.Add(page.Rows)
}

// Save records how far the pass has got.
func (c *Check) Save(ctx context.Context) error { return c.Pass.Save(ctx, c.outside) }

func (c *Check) closeMeter() {
	if c.meter != nil {
		c.meter.Close()
	}
}
