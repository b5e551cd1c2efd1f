package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
)

// shelfLife is how long an interrupted pass is worth going on with. The pages that it has done say
// ever less about the index.
const shelfLife = time.Hour

// A Pass is one reconciliation of an index: a comparison of its rows, and then an audit. It is
// stored as JSON.
type Pass struct {
	Begun  time.Time `json:"Begun"`           // by the source's clock
	Filled time.Time `json:"Filled"`          // tells which build or repair the findings are about
	Input  int       `json:"Input,omitempty"` // which the cursor is in, from 0
	Cursor Cursor    `json:"Cursor"`
	Audit  Audit     `json:"Audit"`
	Findings

	index     string
	polled    bool
	scheduled bool
}

// NewPass starts at the beginning. A daemon's passes are scheduled, and are kept apart from a command's.
func NewPass(index catalog.Consumer, scheduled bool, now time.Time) *Pass {
	return &Pass{Begun: now, Filled: index.FilledAsOf, index: index.ID, polled: index.Polled(), scheduled: scheduled}
}

// Resume replaces p with the pass that was last saved, if that is recent, is about the same entries,
// and did not begin before since. Polls and sweeps can have repaired what an earlier one found.
func (p *Pass) Resume(ctx context.Context, target *pgx.Conn, since time.Time) error {
	const query = `SELECT progress FROM pgrank.passes WHERE (name, scheduled) = ($1, $2) AND saved > now() - $3::interval`

	var saved Pass
	err := target.QueryRow(ctx, query, p.index, p.scheduled, shelfLife).Scan(&saved)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("read how far the last check got: %w", err)
	}
	if err == nil && saved.Filled.Equal(p.Filled) && !saved.Begun.Before(since) && (!p.polled || saved.Drift() == 0) {
		saved.index, saved.polled, saved.scheduled = p.index, p.polled, p.scheduled
		*p = saved
	}
	return nil
}

// CheckBTrees ends the pass if a side table lacks one of its B-trees.
func (p *Pass) CheckBTrees(ctx context.Context, target *pgx.Conn) error {
	if err := target.QueryRow(ctx, `SELECT pgrank.missing_btrees($1)`, p.index).Scan(&p.MissingBTrees); err != nil {
		return fmt.Errorf("look for the side tables' B-trees: %w", err)
	} else if len(p.MissingBTrees) > 0 {
		p.Cursor.Done, p.Audit.Done = true, true
	}
	return nil
}

// Turn moves past a page, whose differences it takes for drift.
func (p *Pass) Turn(index catalog.Consumer, page Page) {
	in := index.Inputs[p.Input]
	p.Compared += int64(page.Rows)
	for _, d := range page.Differences {
		sample := Sample{Kind: d.Kind, Of: "row", Columns: in.KeyColumns()}
		if index.Query {
			sample.Table = in.Table
		}
		for _, cell := range d.Key {
			sample.Key = append(sample.Key, new(string(cell.Text)))
		}
		p.add(sample)
	}
	p.MoveTo(index, page.Next)
}

// MoveTo sets the cursor, or starts on the next input where one has ended. So the cursor is done only after the last.
func (p *Pass) MoveTo(index catalog.Consumer, next Cursor) {
	if p.Cursor = next; next.Done && p.Input+1 < len(index.Inputs) {
		p.Input, p.Cursor = p.Input+1, Cursor{}
	}
}

// Save records how far the pass has got or, once it is done, forgets it.
func (p *Pass) Save(ctx context.Context, target *pgx.Conn) (err error) {
	const (
		save = `
			INSERT INTO pgrank.passes VALUES ($1, $2, $3, now())
			ON CONFLICT (name, scheduled) DO UPDATE SET progress = excluded.progress, saved = excluded.saved`
		forget = `
			WITH forgotten AS (DELETE FROM pgrank.passes WHERE (name, scheduled) = ($1, $2))
			UPDATE pgrank.positions SET reconciled_as_of = greatest(reconciled_as_of, $3) WHERE name = $1 AND $4`
	)
	if p.Audit.Done {
		_, err = target.Exec(ctx, forget, p.index, p.scheduled, p.Begun, p.scheduled && p.Drift() == 0)
	} else {
		_, err = target.Exec(ctx, save, p.index, p.scheduled, p)
	}
	if err != nil {
		return fmt.Errorf("record how far the check has got: %w", err)
	}
	return nil
}
