package codec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Scan stores the row that value stands for in the struct that dest points to. Key is as for
// [Pattern.Decode]. After an error, some fields may have been set.
//
// A field takes the column that its db tag names, or else its json tag, or else its own name, in
// any case and with or without underscores. The tag "-" skips it, and embedded structs are searched.
// Other columns and fields are left alone, but a db tag that names no column is an error.
//
//	Field                      Takes
//	string                     any column, as PostgreSQL's text
//	bool, integers, floats     such a column, if the value fits
//	time.Time                  a finite date or timestamp, in UTC
//	[]byte                     a bytea's bytes, or any other column's text
//	[16]byte                   a uuid
//	slice, struct              an array, a composite
//	sql.Scanner                what a driver would give it, NULL included
//	encoding.TextUnmarshaler   the text
//	json.RawMessage, any, map  the column's JSON, as does any other type from a json column
//
// NULL needs a pointer, slice, map, interface or Scanner, such as sql.Null. A row's strings share
// one allocation.
func (p *Pattern) Scan(dest any, key []string, value []byte) error {
	pointer := reflect.ValueOf(dest)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("cannot scan into %T. Pass a pointer to a struct, and not a nil one", dest)
	}
	target := pointer.Elem()
	plan, err := p.planFor(target.Type())
	if err != nil {
		return fmt.Errorf("scan into %s: %w", target.Type(), err)
	}
	u, err := p.unpack(key, value)
	if err != nil {
		return err
	}
	defer u.release()
	if err := plan.store(target, u.cells); err != nil {
		return fmt.Errorf("scan into %s: %w", target.Type(), err)
	}
	return nil
}

func (p *Pattern) planFor(t reflect.Type) (plan, error) {
	if known, ok := p.plans.Load(t); ok {
		return known.(plan), nil
	}
	made, err := newPlan(t, p.fields)
	if err == nil {
		p.plans.Store(t, made)
	}
	return made, err
}

// A plan fills one type of struct from a row or a composite.
type plan []step

type step struct {
	cell   int
	column string
	field  reflect.StructField
	set    setter
}

func newPlan(t reflect.Type, columns []field) (plan, error) {
	fields := candidates(t, nil, []reflect.Type{t})
	slices.SortStableFunc(fields, func(a, b reflect.StructField) int { return cmp.Compare(len(a.Index), len(b.Index)) })
	var steps plan
	for _, f := range fields {
		i, err := findColumn(columns, f)
		if err != nil {
			return nil, err
		}
		if i < 0 {
			continue
		}
		if rival := slices.IndexFunc(steps, func(s step) bool { return s.cell == i }); rival >= 0 {
			if other := steps[rival].field; len(other.Index) == len(f.Index) {
				return nil, fmt.Errorf(`fields %s and %s both match %q. Tag one db:"-"`, other.Name, f.Name, columns[i].name)
			}
			continue // as in Go, an outer field hides an embedded one
		}
		s := step{cell: i, column: columns[i].name, field: f}
		if s.set, err = newSetter(f.Type, columns[i].typ); err != nil {
			return nil, s.explain(err)
		}
		steps = append(steps, s)
	}
	if len(steps) == 0 && len(columns) > 0 {
		return nil, fmt.Errorf(`no exported field matches a column. Tag them, as in db:%q`, columns[0].name)
	}
	return steps, nil
}

// candidates lists the fields of t, which is at path and is the last of the enclosing structs.
func candidates(t reflect.Type, path []int, enclosing []reflect.Type) (fields []reflect.StructField) {
	for f := range t.Fields() {
		f.Index = slices.Concat(path, f.Index)
		inner, tag := f.Type, cmp.Or(tagName(f, "db"), tagName(f, "json"))
		if inner.Kind() == reflect.Pointer && f.IsExported() { // no other can be allocated
			inner = inner.Elem()
		}
		switch {
		case f.Anonymous && tag == "" && inner.Kind() == reflect.Struct:
			if !slices.Contains(enclosing, inner) {
				fields = append(fields, candidates(inner, f.Index, append(enclosing, inner))...)
			}
		case f.IsExported() && tag != "-":
			fields = append(fields, f)
		}
	}
	return fields
}

func tagName(f reflect.StructField, key string) string {
	name, _, _ := strings.Cut(f.Tag.Get(key), ",")
	return name
}

// findColumn returns -1 for a field that is to be left alone.
func findColumn(columns []field, f reflect.StructField) (int, error) {
	name := cmp.Or(tagName(f, "db"), tagName(f, "json"), f.Name)
	found := slices.IndexFunc(columns, func(c field) bool { return c.name == name })
	if found >= 0 {
		return found, nil
	}
	loose := strings.ReplaceAll(name, "_", "")
	for i, c := range columns {
		if !strings.EqualFold(strings.ReplaceAll(c.name, "_", ""), loose) {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("field %s matches both %q and %q. Name one in a db tag", f.Name, columns[found].name, c.name)
		}
		found = i
	}
	if found < 0 && tagName(f, "db") != "" {
		return 0, fmt.Errorf(`field %s is tagged db:%q, and the pattern has no such column. Correct the tag, or make it db:"-"`, f.Name, name)
	}
	return found, nil
}

func (steps plan) store(target reflect.Value, cells []cell) error {
	for i := range steps {
		s := &steps[i]
		v := target.Field(s.field.Index[0])
		for _, next := range s.field.Index[1:] {
			if v.Kind() == reflect.Pointer {
				if v.IsNil() {
					v.Set(reflect.New(v.Type().Elem()))
				}
				v = v.Elem()
			}
			v = v.Field(next)
		}
		if err := s.set(v, cells[s.cell]); err != nil {
			return s.explain(err)
		}
	}
	return nil
}

func (s *step) explain(err error) error {
	return fmt.Errorf("%q into field %s of type %s: %w", s.column, s.field.Name, s.field.Type, err)
}
