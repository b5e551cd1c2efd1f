package catalog

import (
	"context"
	_ "embed" // for the query
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
)

//go:embed new_partitions.sql
var newPartitionsSQL string

// A PartitionChange is how a table's partitions differ from those that a consumer has rows of. One that was
// truncated, rewritten or attached again is both gone and new. The OIDs are in order.
type PartitionChange struct{ Gone, New []uint32 }

// PartitionChanges has one for each input.
type PartitionChanges []PartitionChange

func partitionChange(was, is TableFacts) PartitionChange {
	return PartitionChange{Gone: partitionsOnlyOf(was, is), New: partitionsOnlyOf(is, was)}
}

func partitionsOnlyOf(t, other TableFacts) (oids []uint32) {
	for oid, state := range t.Partitions {
		if other.Partitions[oid] != state {
			oids = append(oids, oid)
		}
	}
	slices.Sort(oids)
	return oids
}

// Any reports whether any partition is gone or new.
func (changes PartitionChanges) Any() bool {
	return slices.ContainsFunc(changes, func(p PartitionChange) bool { return len(p.Gone)+len(p.New) > 0 })
}

// AnyGone reports whether there are stored rows to remove.
func (changes PartitionChanges) AnyGone() bool {
	return slices.ContainsFunc(changes, func(p PartitionChange) bool { return len(p.Gone) > 0 })
}

// CheckNewPartitions reports whether those that a check has found are all empty, as they were created. It fails
// with [ErrTableChanged] if only a job can tell whether one can be followed, and with SQLSTATE 55P03 if one is locked.
func (c Consumer) CheckNewPartitions(ctx context.Context, source *pgx.Conn, check TableCheck) (empty bool, _ error) {
	usable, empty := true, true
	var batch pgx.Batch
	batch.Queue(`SELECT set_config('lock_timeout', '100ms', true)`)
	for i, change := range check.Partitions {
		if len(change.New) == 0 {
			continue
		}
		batch.Queue(newPartitionsSQL, check.Facts.Tables[i].OID, change.New, !c.Polled()).QueryRow(func(row pgx.Row) error {
			var allUsable, allEmpty bool
			err := row.Scan(&allUsable, &allEmpty)
			usable, empty = usable && allUsable, empty && allEmpty
			return err
		})
	}
	if err := source.SendBatch(ctx, &batch).Close(); database.Refused(err) || err == nil && !usable {
		return false, ErrTableChanged
	} else if err != nil {
		return false, fmt.Errorf("look at the new partitions: %w", err)
	}
	return empty, nil
}
