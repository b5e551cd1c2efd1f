package manage

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/logical"
)

// Define has create record an index or a cache, once the servers are fit for one. It changes nothing
// unless it succeeds, and returns the name that create does.
func (m Manager) Define(ctx context.Context, polled bool, create func(source *pgx.Conn, tx pgx.Tx) (string, error)) (name string, err error) {
	warn := func(n *pgconn.Notice) { m.Notify(Notice{Warning: true, Message: n.Message, Hint: n.Hint}) }
	var conns database.Pair
	if conns.Source, err = m.Source.ConnectAsUser(ctx, warn); err != nil {
		return "", err
	}
	defer database.Close(conns.Source)
	if conns.Target, err = m.Target.ConnectAsUser(ctx, warn); err != nil {
		return "", err
	}
	defer database.Close(conns.Target)

	installation, consumers, err := admin.ReadCatalog(ctx, conns.Target)
	if err != nil {
		return "", err
	}
	ofSource, sourceErr := checkSource(ctx, m.Source, conns.Source, installation, polled)
	ofTarget, targetErr := preflight.Target(ctx, conns.Target)
	identity, identityErr := preflight.Source(ctx, conns.Source, installation, consumers)
	if err := errors.Join(sourceErr, targetErr, identityErr); err != nil {
		return "", err
	} else if err := preflight.Require(append(slices.Concat(ofSource, ofTarget), identity)); err != nil {
		return "", refuse(err)
	}

	err = pgx.BeginFunc(ctx, conns.Target, func(tx pgx.Tx) error {
		if err := admin.Install(ctx, conns, tx); err != nil {
			return err
		}
		if name, err = create(conns.Source, tx); err != nil || polled || installation.GivenPublication == "" {
			return err
		}
		versions, err := catalog.ListVersions(ctx, conns.Target)
		if err != nil {
			return err
		}
		versions = slices.DeleteFunc(versions, func(c catalog.Consumer) bool { return c.Name != name })
		for _, table := range versions[len(versions)-1].TableOIDs() {
			if err := logical.Publication(installation.GivenPublication).Covers(ctx, conns.Source, table); err != nil {
				return err
			}
		}
		return nil
	})
	if failure.Of(err) == failure.Fail {
		return "", refuse(err)
	}
	return name, err
}
