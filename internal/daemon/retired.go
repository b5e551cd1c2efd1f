package daemon

import (
	"context"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/sql"
)

// A version that has left service keeps its tables until every transaction that could still read them has ended.

func (s *session) dropRetired(ctx context.Context) (err error) {
	if s.mayHaveRetired {
		s.mayHaveRetired, err = catalog.DropRetired(ctx, s.conns.Target)
	}
	return err
}

// dropRetiredSoon is for a command that is about to end. What it cannot drop in a moment is left to the next daemon.
func (o Options) dropRetiredSoon(ctx context.Context) error {
	target, err := o.Target.Connect(ctx)
	if err != nil {
		return err
	}
	defer database.Close(target)
	if installed, err := sql.Installed(ctx, target); err != nil || !installed.Current() {
		return err // an older daemon is at work
	}
	for began := time.Now(); err == nil; err = pace.Sleep(ctx, pace.Tick/8) {
		if left, err := catalog.DropRetired(ctx, target); !left || err != nil || time.Since(began) > 2*pace.Slow {
			return err
		}
	}
	return err
}
