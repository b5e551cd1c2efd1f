package reconcile

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
)

// An Audit checks that an index's tree follows from its entries, and its groups from its rows. Both
// hold at every commit, so it needs no source, and no snapshot that outlasts a page. The zero value
// is the start.
type Audit struct {
	Node     *int64  `json:"Node"`  // the last one checked
	Group    *string `json:"Group"` // likewise
	TreeDone bool    `json:"TreeDone"`
	Done     bool    `json:"Done"`
}

// Next checks one more page, and adds what is wrong there to f.
func (a *Audit) Next(ctx context.Context, target *pgx.Conn, index catalog.Consumer, f *Findings) error {
	if a.TreeDone {
		return unreadable(a.groups(ctx, target, index, f))
	}
	return unreadable(a.tree(ctx, target, index, f))
}

func (a *Audit) tree(ctx context.Context, target *pgx.Conn, index catalog.Consumer, f *Findings) error {
	var last *int64
	var wrong int64
	if err := target.QueryRow(ctx, "SELECT * FROM "+index.Function("audit_nodes")+"($1)", a.Node).Scan(&last, &wrong); err != nil {
		return err
	}
	// A wrong node upsets the totals too, and would count twice.
	if last == nil && f.BadCounts+wrong == 0 {
		if err := target.QueryRow(ctx, "SELECT (NOT "+index.Function("audit_totals")+"())::integer").Scan(&wrong); err != nil {
			return err
		}
	}
	f.BadCounts += wrong
	a.Node, a.TreeDone = last, last == nil
	a.Done = a.TreeDone && len(index.GroupBy) == 0
	return nil
}

func (a *Audit) groups(ctx context.Context, target *pgx.Conn, index catalog.Consumer, f *Findings) error {
	var last *string
	var wrong []Sample
	if err := target.QueryRow(ctx, "SELECT * FROM "+index.Function("audit_groups")+"($1)", a.Group).Scan(&last, &wrong); err != nil {
		return err
	}
	for _, group := range wrong {
		group.Of, group.Columns = "group", index.GroupBy
		f.add(group)
	}
	a.Group, a.Done = last, last == nil
	return nil
}

// Sound audits an index until it finds something wrong.
func Sound(ctx context.Context, target *pgx.Conn, index catalog.Consumer) (bool, error) {
	var f Findings
	for a := (Audit{}); !a.Done && f.Drift() == 0; {
		if err := a.Next(ctx, target, index, &f); err != nil {
			return false, err
		}
	}
	return f.Drift() == 0, nil
}
