package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"reflect"

	"github.com/dustin/go-humanize"

	"github.com/pgrank/pgrank/codec"
)

// A packedTable is a table whose rows are packed, beside the same rows as JSON.
type packedTable struct {
	name, key   string
	mostBytes   float64 // for a row; zero only reports
	lessInRedis float64 // how many times; likewise
	// load creates and fills the table. It returns fs.ErrNotExist if its data is not at hand.
	load func(context.Context, *lab, database) error
}

// A packedRow is one row in both forms. Its JSON has the key, and no spaces.
type packedRow struct {
	key         []string
	value, json []byte
}

// packedRows measures the size of rows that the pattern was not trained on, and the speed of reading them.
func packedRows(ctx context.Context, l *lab) (results []result, err error) {
	d, err := l.newServer(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.run(ctx, "SET timezone = 'UTC'", "SET datestyle = 'ISO'", "SET client_encoding = 'UTF8'"); err != nil {
		return nil, err
	}
	for _, table := range append(publicTables, ormTable) {
		rows, err := table.measure(ctx, l, d)
		if errors.Is(err, fs.ErrNotExist) {
			slog.Warn("skipping a table whose data is not distributed with pgrank", "table", table.name, "error", err)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", table.name, err)
		}
		results = append(results, rows...)
	}
	return results, nil
}

func (t packedTable) measure(ctx context.Context, l *lab, d database) ([]result, error) {
	if err := t.load(ctx, l, d); err != nil {
		return nil, err
	}
	pattern, rows, err := t.pack(ctx, l, d)
	if err != nil {
		return nil, err
	}
	stored, err := pattern.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var packedBytes, jsonBytes int
	for _, r := range rows {
		packedBytes, jsonBytes = packedBytes+len(r.value), jsonBytes+len(r.json)
	}
	sizes := result{
		work: fmt.Sprintf("Packing `%s`, with a pattern of %s", t.name, size(uint64(len(stored)))), ours: density(packedBytes, len(rows)),
		peer: "JSON", theirs: density(jsonBytes, len(rows)),
	}
	if t.mostBytes > 0 {
		sizes.work += fmt.Sprintf(", into at most %g B a row", t.mostBytes)
		sizes.goal = atLeast(math.Ceil(100/sizes.theirs.value/t.mostBytes) / 100)
	}
	speed, err := t.decoding(ctx, d, pattern, rows)
	return []result{sizes, speed}, err
}

// density is rows for a byte, so that its ratio says how many times smaller they are.
func density(bytes, rows int) figure {
	mean := float64(bytes) / float64(rows)
	return figure{1 / mean, fmt.Sprintf("%s rows/MiB (%.1f B each)", humanize.Comma(int64(humanize.MiByte/mean)), mean)}
}

// pack trains a pattern on a random sample, and returns the other rows once they have come back unchanged.
func (t packedTable) pack(ctx context.Context, l *lab, d database) (*codec.Pattern, []packedRow, error) {
	const largestSample = 20_000

	var oid uint32
	var description []byte
	if err := d.QueryRow(ctx, "SELECT $1::text::regclass::oid", t.name).Scan(&oid); err != nil {
		return nil, nil, err
	}
	if err := d.QueryRow(ctx, codec.DescribeSQL, oid, []string{t.key}, nil).Scan(&description); err != nil {
		return nil, nil, err
	}
	untrained, err := codec.Parse(description)
	if err != nil {
		return nil, nil, err
	}
	query := fmt.Sprintf("SELECT %s, row_to_json(t), t.* FROM %s t ORDER BY 1", t.key, t.name)
	table := d.PgConn().ExecParams(ctx, query, nil, nil, nil, nil).Read()
	if table.Err != nil {
		return nil, nil, table.Err
	}
	all := table.Rows
	l.random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	sample := make([]codec.Row, min(largestSample, len(all)/2))
	for i := range sample {
		sample[i] = all[i][2:]
	}
	pattern, err := untrained.Train(1, sample)
	if err != nil {
		return nil, nil, err
	}

	var rows []packedRow
	for _, cells := range all[len(sample):] {
		r := packedRow{key: []string{string(cells[0])}, json: cells[1]}
		if r.value, err = pattern.Append(nil, cells[2:]); err != nil {
			return nil, nil, err
		}
		if got, err := pattern.Decode(r.key, r.value); err != nil || !reflect.DeepEqual(got, codec.Row(cells[2:])) {
			return nil, nil, errors.Join(err, fmt.Errorf("row %s did not come back as it was packed", r.key))
		}
		rows = append(rows, r)
	}
	return pattern, rows, nil
}
