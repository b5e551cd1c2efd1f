package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	indexing "github.com/pgrank/pgrank/internal/store/index"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// A fault is an error that concerns one consumer and will not pass by itself. If its rows are merely
// out of step with the source, a repair mends it. Otherwise the consumer fails.
type fault struct {
	claim *catalog.Claim
	cause error
}

func (f *fault) Error() string { return f.cause.Error() }
func (f *fault) Unwrap() error { return f.cause }

// outOfStep is a reason why a consumer's rows can no longer follow from the stream.
type outOfStep string

func (o outOfStep) Error() string { return string(o) }

const (
	errTableChanged outOfStep = "its table's definition, partitions or place in the publication changed"
	errTruncated    outOfStep = "a partition of its table was truncated"
	errSlotLost     outOfStep = "the replication slot or the publication was lost"
	errGap          outOfStep = "the replication slot has moved past changes that were never applied"
	errOtherSource  outOfStep = "the source was restored, promoted or replaced"
	errMayHaveLost  outOfStep = "an older pgrank followed it on a release of PostgreSQL that can leave changes out"
	errBrokenTree   outOfStep = "a part of its tree is missing"
	errNoOffset     outOfStep = "its offset cannot be read"
	errDrift        outOfStep = "reconciling found drift"
)

// errUnreadable is a stream that the source refuses to go on with. It would stop at the same place
// every time, and keep the WAL from there on, so the slot is replaced.
var errUnreadable = errors.New("the source cannot decode the replication slot")

// ofRedis reports whether err is trouble with Redis, or with a cache's keys there.
func ofRedis(err error) bool {
	_, ok := errors.AsType[keyspace.Error](err)
	return ok
}

func repairable(err error) bool {
	_, ok := errors.AsType[outOfStep](err)
	code := database.SQLState(err)
	return ok || ofRedis(err) || errors.Is(err, reconcile.ErrUnreadable) || code == database.DataCorrupted || code == database.UniqueViolation
}

// blame makes a fault of an error that came of work on a consumer, unless trying again may help.
func blame(claim *catalog.Claim, err error) error {
	// So does the upkeep of a damaged tree end. If the cause is a user's function, the repair meets it too.
	if claim.Kind == catalog.Index && claim.State == catalog.Ready && database.SQLState(err) == database.NoDataFound {
		err = fmt.Errorf("%w: %w", errBrokenTree, err)
	}
	if repairable(err) || Refused(err) {
		return &fault{claim, err}
	}
	return err
}

var oneLine = strings.NewReplacer(".\n", ". ", "\n", ". ")

// record has the consumer repaired or failed. Its writer's transaction must be on its way out, or else
// be target's own and the fault repairable.
func (f *fault) record(ctx context.Context, target *pgx.Conn, log *slog.Logger) error {
	// The server's message can quote a row's values. The catalog may hold those, but a log may not.
	kind, reason, logged := string(f.claim.Kind), oneLine.Replace(database.Explain(f.cause)), f.cause.Error()
	if code := database.SQLState(f.cause); code != "" {
		logged = fmt.Sprintf("SQLSTATE %s; replicator status has the message", code)
	}
	if repairable(f.cause) {
		demoted, err := f.claim.Demote(ctx, target, reason)
		if demoted {
			log.Warn(kind+" needs a repair", kind, f.claim.Name, "reason", logged)
		}
		return err
	}

	key, err := indexing.FailingRow(ctx, target, f.cause)
	if err != nil {
		return err
	}
	for i, value := range key {
		key[i] = strings.ToValidUTF8(value, "\uFFFD")
	}
	failed, err := f.claim.Fail(ctx, target, reason, key)
	if failed && (f.claim.State != catalog.Failed || f.claim.Error != reason) {
		log.Error(kind+" failed", kind, f.claim.Name, "reason", logged)
	}
	return err
}
