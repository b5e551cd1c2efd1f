package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// cleanReconcile checks an index that is right, beside paging by the key's text, and then a larger one.
func cleanReconcile(ctx context.Context, l *lab) ([]result, error) {
	b, err := l.sharedBoard(ctx, l.rows)
	if err != nil {
		return nil, err
	}
	small, err := b.reconcile(ctx)
	if err != nil {
		return nil, err
	}
	paging, err := timed(func() error { return b.pageByText(ctx) })
	results := []result{
		{"A clean `reconcile`, " + count(b.rows), "paging both sides by `ORDER BY id::text LIMIT 10000`", duration(small.took), duration(paging), faster(10)},
	}
	if err != nil || l.quick {
		return results, err
	}

	if b, err = l.sharedBoard(ctx, l.large()); err != nil {
		return nil, err
	}
	large, err := b.reconcile(ctx)
	peer := "the same at " + count(l.rows)
	return append(results,
		result{"A clean `reconcile`, " + count(b.rows), peer, duration(large.took), duration(small.took), atMost(12)},
		result{"Its peak resident memory", peer, size(large.memory), size(small.memory), atMost(1.25)}), err
}

type reconciled struct {
	took   time.Duration
	memory uint64
}

// reconcile times the whole command, which also checks the tree.
func (b board) reconcile(ctx context.Context) (r reconciled, err error) {
	r.took, err = medianOf(3, func() (time.Duration, error) {
		return timed(func() error {
			p, err := b.binary.Start(ctx, "reconcile", "--json")
			if err != nil {
				return err
			}
			r.memory = max(r.memory, peakMemory(p))
			var report struct{ Results [1]struct{ Compared int64 } }
			if ended := p.Wait(); ended.Code != 0 || json.Unmarshal([]byte(ended.Stdout), &report) != nil || report.Results[0].Compared != b.rows {
				return fmt.Errorf("reconcile: exit code %d\n%s%s", ended.Code, ended.Stdout, ended.Stderr)
			}
			return nil
		})
	})
	return r, err
}

// pageByText only fetches the pages, and compares nothing.
func (b board) pageByText(ctx context.Context) error {
	for table, d := range map[string]database{"players": b.source, "board.entries": b.target} {
		query := "SELECT id::text AS key, name, score FROM " + table + " WHERE id::text > $1 ORDER BY id::text LIMIT 10000"
		for after, read := "", int64(0); read < b.rows; {
			page := d.PgConn().ExecParams(ctx, query, [][]byte{[]byte(after)}, nil, nil, nil).Read()
			if page.Err != nil || len(page.Rows) == 0 {
				return fmt.Errorf("%s ended after %d rows: %w", table, read, page.Err)
			}
			after, read = string(page.Rows[len(page.Rows)-1][0]), read+int64(len(page.Rows))
		}
	}
	return nil
}
