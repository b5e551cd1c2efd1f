package pipeline

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/logical"
)

// In PostgreSQL's releases from before May 2025, a WAL sender that decodes a transaction which was open
// across a change to the catalog goes on using what the catalog said before that change. After ADD TABLE it
// never sends the table's changes, and after a renamed enum label it prints the old one.
//
// A job's snapshot waits for every such transaction to end. So on those releases, a consumer takes changes
// only from a sender that started after the consumer's snapshot: each job ends the main stream, and the
// next main stream skips all that every consumer has had.

// fixedMinor is the first release of each major version whose senders are right.
var fixedMinor = map[int]int{14: 18, 15: 13, 16: 9, 17: 5}

func hasOldSenders(ctx context.Context, source *pgx.Conn) (bool, error) {
	var version int
	if err := source.QueryRow(ctx, `SELECT current_setting('server_version_num')::integer`).Scan(&version); err != nil {
		return false, fmt.Errorf("read the source's version: %w", err)
	}
	return version%10000 < fixedMinor[version/10000], nil
}

// earliestLastCommit returns the latest start at which a stream still repeats the last commit of every
// ready consumer, or zero to start where the slot is. The slot alone will not do, since a crash sets it back.
func earliestLastCommit(consumers []catalog.Consumer, lineage string, walEnd logical.LSN) (start logical.LSN) {
	start = forever
	for _, c := range consumers {
		if c.State == catalog.Ready && !c.Polled() && c.Lineage == lineage && c.Position <= walEnd {
			start = min(start, c.LastCommit)
		}
	}
	if start == forever {
		return 0
	}
	return start
}

// endMain ends the main stream once every consumer of it has had a commit that follows the job's snapshot.
// The job keeps up with the source meanwhile.
func (j *job) endMain(ctx context.Context, main *mainStream, catchUp func() error) error {
	mark, err := logical.Mark(ctx, j.conns.Source)
	for err == nil {
		var slot logical.Slot
		if slot, _, err = logical.FindSlot(ctx, j.conns.Source, j.installed.Slot); err != nil {
			break
		} else if slot.Confirmed >= mark {
			main.end()
			break
		} else if err = catchUp(); err == nil {
			err = sleep(ctx, pollInterval/4)
		}
	}
	return err
}
