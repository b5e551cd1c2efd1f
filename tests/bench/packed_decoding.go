package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgrank/pgrank/codec"
)

// decoding reads each row into a struct, from its packed value and from its JSON by turns.
func (t packedTable) decoding(ctx context.Context, d database, pattern *codec.Pattern, rows []packedRow) (result, error) {
	const rounds, readsInRound, compared = 9, 10_000, 500

	model, err := t.model(ctx, d)
	if err != nil {
		return result{}, err
	}
	ours, theirs := reflect.New(model).Interface(), reflect.New(model).Interface()
	readers := [2]func(packedRow) error{
		func(r packedRow) error { return pattern.Scan(ours, r.key, r.value) },
		func(r packedRow) error { return json.Unmarshal(r.json, theirs) },
	}
	for _, r := range rows[:min(compared, len(rows))] {
		if err := errors.Join(readers[0](r), readers[1](r)); err != nil {
			return result{}, err
		}
		if diff := cmp.Diff(theirs, ours); diff != "" {
			return result{}, fmt.Errorf("row %s reads differently from its JSON:\n%s", r.key, diff)
		}
	}

	var times [2][]time.Duration
	for range rounds {
		for side, read := range readers {
			began := time.Now()
			for i := range readsInRound {
				if err := read(rows[i%len(rows)]); err != nil {
					return result{}, err
				}
			}
			times[side] = append(times[side], time.Since(began))
		}
	}
	median := func(all []time.Duration) figure {
		return rate(readsInRound, slices.Sorted(slices.Values(all))[rounds/2])
	}
	return result{
		work: fmt.Sprintf("Reading rows of `%s` into a struct", t.name), ours: median(times[0]),
		peer: "`encoding/json`", theirs: median(times[1]),
		goal: atLeast(2),
	}, nil
}

// fieldTypes leaves the rest as strings, dates too, since encoding/json reads no date into a time.Time.
var fieldTypes = map[uint32]reflect.Type{
	pgtype.BoolOID:        reflect.TypeFor[bool](),
	pgtype.Int4OID:        reflect.TypeFor[int32](),
	pgtype.Int8OID:        reflect.TypeFor[int64](),
	pgtype.Float8OID:      reflect.TypeFor[float64](),
	pgtype.NumericOID:     reflect.TypeFor[float64](),
	pgtype.TimestamptzOID: reflect.TypeFor[time.Time](),
}

// model is the struct that an application would declare, with a pointer for each column that has a NULL.
func (t packedTable) model(ctx context.Context, d database) (reflect.Type, error) {
	table := d.PgConn().ExecParams(ctx, "TABLE "+t.name, nil, nil, nil, nil).Read()
	var fields []reflect.StructField
	for i, column := range table.FieldDescriptions {
		typ, known := fieldTypes[column.DataTypeOID]
		if !known {
			typ = reflect.TypeFor[string]()
		}
		if slices.ContainsFunc(table.Rows, func(cells [][]byte) bool { return cells[i] == nil }) {
			typ = reflect.PointerTo(typ)
		}
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: typ, Tag: reflect.StructTag(fmt.Sprintf("json:%q", column.Name))})
	}
	return reflect.StructOf(fields), table.Err
}
