package stream

import (
	"context"
	"slices"
	"strings"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/logical"
)

// check returns the facts of a consumer's tables, if its share of a load follows from them.
func (l *lane) check(ctx context.Context, s share) (catalog.Facts, error) {
	check, err := s.claim.CheckTables(ctx, l.conns, l.Publication)
	if err != nil {
		return catalog.Facts{}, err
	}
	for i, described := range s.described {
		if !check.Facts.Tables[i%len(check.Facts.Tables)].Altered { // a reload has two tables for each input
			continue
		}
		for _, relation := range described {
			var names []string
			for _, column := range relation.Columns {
				names = append(names, column.Name)
			}
			if err := catalog.CheckColumnOrder(ctx, l.conns.Source, relation.ID, names); err != nil {
				return catalog.Facts{}, err
			}
		}
	}
	if check.Partitions.Any() {
		err = l.adoptEmpty(ctx, s.consumer, check)
	}
	return check.Facts, err
}

// adoptEmpty has a consumer follow the new partitions of its tables, if the stream will bring all their rows.
// Otherwise it fails with [catalog.ErrPartitionsChanged].
func (l *lane) adoptEmpty(ctx context.Context, c *consumer, check catalog.TableCheck) error {
	if check.Partitions.AnyGone() {
		return catalog.ErrPartitionsChanged
	}
	var empty bool
	err := publishPartitions(ctx, l.conns, l.Publication, check)
	if err == nil {
		empty, err = c.claim.CheckNewPartitions(ctx, l.conns.Source, check)
	}
	if err != nil && database.SQLState(err) != database.LockNotAvailable {
		return err
	}
	adopted := false
	if err := l.backlog.locked(ctx, func() { adopted = empty && l.backlog.adopt(c, check.Partitions) }); err != nil || adopted {
		return err
	}
	return catalog.ErrPartitionsChanged
}

// publishPartitions sees that every sender will send what is written to the new partitions from now on. Only that of
// PostgreSQL 14 needs telling.
func publishPartitions(ctx context.Context, conns database.Pair, publication string, check catalog.TableCheck) error {
	if !strings.HasPrefix(conns.Source.PgConn().ParameterStatus("server_version"), "14") {
		return nil
	}
	for i, change := range check.Partitions {
		if len(change.New) == 0 {
			continue
		}
		if err := logical.Publication(publication).Add(ctx, conns.Source, check.Facts.Tables[i].OID); failure.Of(err) == failure.Fail {
			return catalog.ErrTableChanged
		} else if err != nil {
			return err
		}
	}
	return nil
}

// adopt adds new partitions to a consumer's tables. It reports false, and adds none, if the reader has passed
// over a change of one already. It needs the lock.
func (b *backlog) adopt(c *consumer, changes catalog.PartitionChanges) bool {
	for _, change := range changes {
		if slices.ContainsFunc(change.New, func(oid uint32) bool { return b.relations[oid] != nil }) {
			return false
		}
	}
	for i, change := range changes {
		c.tables[i].partitions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.tables[i].partitions, change.New))))
	}
	return true
}

// unfollowed returns the partitions that the consumer's claim has, and its tables lack.
func (c *consumer) unfollowed() (changes catalog.PartitionChanges) {
	for i, facts := range c.claim.Facts.Tables {
		changes = append(changes, catalog.PartitionChange{New: slices.DeleteFunc(facts.PartitionOIDs(), c.tables[i].includes)})
	}
	return changes
}
