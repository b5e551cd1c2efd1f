package build

import (
	"context"
	"time"

	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
)

// snapshotGrace is how long a switch waits for the snapshots that cannot see the replacement's rows. Most are
// those of short statements, which could otherwise wait for a view and then find nothing behind it.
const snapshotGrace = 2 * time.Second

// switchOver puts a filled replacement into service. It waits for as long as a report keeps the index's views
// locked, and meanwhile calls catchUp now and then, which applies all that has committed on the source.
func (j *Job) switchOver(ctx context.Context, catchUp func() error) error {
	prepared, err := j.claim.PrepareSwitch(ctx, j.conns.Target)
	if err != nil {
		return err
	}
	target, err := j.Target.Connect(ctx) // the job's own is for catching up
	if err != nil {
		return err
	}
	defer database.Close(target)

	var tries pace.Streak
	for filled := time.Now(); ; {
		if err := catchUp(); err != nil {
			return err
		}
		holder, olderSnapshot, err := prepared.Obstacles(ctx, target)
		pause := pace.Tick / 4
		switch {
		case err != nil:
			return err
		case holder != "":
			j.Waits.Note(waits.Scope(j.ID), "a transaction that has read one of its views to end, before it is replaced: "+holder, 2*pace.Slow)
			pause = pace.Slow / 2
		case !olderSnapshot || time.Since(filled) > snapshotGrace:
			if err := prepared.Run(ctx, target, j.conns.Target, catchUp); database.SQLState(err) != database.LockNotAvailable {
				return err
			}
			pause = tries.Fail(time.Now()) // which lets through the readers that have queued
		}
		if err := pace.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
