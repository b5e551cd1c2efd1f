package build

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
)

var errChangedMeanwhile = errors.New("its tables, or something that it names, changed during the job")

// A look is what a consumer's definition depends on, at one moment.
type look struct {
	of          catalog.Consumer
	facts       catalog.Facts
	description []byte
	namesHold   bool
	refusal     string // the SQLSTATE that ended it early, if any
}

// lookAt returns what it has seen even with an error.
func lookAt(ctx context.Context, conns database.Pair, c catalog.Consumer) (l *look, err error) {
	l = &look{of: c}
	defer func() { l.refusal = database.SQLState(err) }()
	if l.namesHold, err = c.NamesHold(ctx, conns.Target); err != nil {
		return l, err
	} else if l.facts, err = c.Locate(ctx, conns.Source, ""); err != nil { // without the publication, which the job alters itself
		return l, err
	}
	l.description, err = c.Describe(ctx, conns.Source, l.facts)
	return l, err
}

// refit fits the consumer to its tables, and publishes those if they are to be streamed.
func (j *Job) refit(ctx context.Context) (err error) {
	if j.first, err = lookAt(ctx, j.conns, j.claim.Consumer); err != nil {
		return err
	} else if err := j.Filler.Refit(ctx, j.conns, j.claim, j.first.description); err != nil {
		return err
	}
	j.first.namesHold = true // as they have just been looked up again
	if j.claim.Polled() {
		return nil
	}
	for _, table := range j.claim.TableOIDs() {
		if err := admin.Publish(ctx, j.conns.Source, j.Installed, table); err != nil {
			return err
		}
	}
	return nil
}

// reconsider returns the error that the job is to end with. One that would fail the consumer may have come of DDL
// that ran beside the job. It is then left to the next job, which sees the tables as they are now.
func (j *Job) reconsider(ctx context.Context, conns database.Pair, cause error) error {
	if j.first == nil {
		return j.reconsiderReady(ctx, conns, cause)
	} else if failure.Of(cause) != failure.Fail {
		return cause
	}
	second, err := lookAt(ctx, conns, j.first.of)
	if err != nil && failure.Of(err) == failure.Retry {
		return err
	} else if !reflect.DeepEqual(second, j.first) {
		return errChangedMeanwhile
	}
	return cause
}

// reconsiderReady is for a consumer that was catching up. If its partitions have changed again, the next job reloads them.
func (j *Job) reconsiderReady(ctx context.Context, conns database.Pair, cause error) error {
	if !errors.Is(cause, catalog.ErrPartitionsChanged) {
		return j.claim.Reconsider(ctx, conns, j.Installed.Publication(), cause)
	}
	check, err := j.claim.CheckTables(ctx, conns, j.Installed.Publication())
	if err == nil && check.Partitions.Any() {
		return errChangedMeanwhile
	}
	return cmp.Or(err, cause)
}
