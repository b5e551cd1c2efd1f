package codec

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// DescribeSQL is a query whose one value, given to [Parse], is a table's untrained pattern, with no
// version. Its arguments are the table's OID, the names of the key's columns, and the names of the
// other columns or NULL for all. Run it with search_path set to pg_catalog, which qualifies the
// names of users' types.
//
//go:embed describe.sql
var DescribeSQL string

// A Row has PostgreSQL's text for each of [Pattern.Columns]. A nil cell is NULL.
type Row [][]byte

// A Pattern packs and unpacks the rows of one table. It is immutable, and safe for concurrent use.
type Pattern struct {
	document document
	columns  []column
	fields   []field  // of the columns
	key      []int    // the columns of the key, in its order
	plans    sync.Map // from a struct's reflect.Type to its plan
}

func compile(d document) (*Pattern, error) {
	switch {
	case d.Format != format:
		return nil, fmt.Errorf(`"format" is missing or wrong. Write "format": %d`, format)
	case d.Version < 0 || d.Version > maxVersion:
		return nil, fmt.Errorf(`"version" is %d. Give one from 1 to %d`, d.Version, maxVersion)
	case len(d.Columns) == 0:
		return nil, errors.New(`there are no "columns". List at least one`)
	}
	types, err := newTypeResolver(d.Types)
	if err != nil {
		return nil, err
	}
	p := &Pattern{document: d, columns: make([]column, len(d.Columns))}
	names, stored := p.Columns(), map[string]int{}
	for _, name := range d.Key {
		i := slices.Index(names, name)
		if i < 0 || p.columns[i].inKey {
			return nil, fmt.Errorf(`"key" has %q, which is repeated or is not among the "columns". Name each column of the key once`, name)
		}
		p.columns[i].inKey, p.key = true, append(p.key, i)
	}
	for i, spec := range d.Columns {
		if spec.Name == "" || slices.Index(names, spec.Name) < i {
			return nil, fmt.Errorf(`column %d has the "name" %q, which is empty or repeated. List each column once`, i+1, spec.Name)
		}
		c := &p.columns[i]
		typ, err := types.resolve(spec.Type, 0)
		if err == nil {
			err = c.compile(spec, typ.kind, stored)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", spec.Name, err)
		}
		p.fields = append(p.fields, newField(spec.Name, typ))
		if !c.inKey {
			stored[spec.Name] = i
		}
	}
	return p, nil
}

// MarshalJSON returns what [Parse] reads. It holds values that were frequent in the sample, so
// guard it as you do the rows.
func (p *Pattern) MarshalJSON() ([]byte, error) { return json.Marshal(p.document) }

// Version is the number that the pattern's values begin with. A pattern whose version is zero has
// not been given one, and cannot pack.
func (p *Pattern) Version() int { return p.document.Version }

// WithVersion returns the same pattern under another version, from 1 to 2³¹-1. One below 128 takes
// a byte of each value. Never give one version to two patterns whose values could meet.
func (p *Pattern) WithVersion(version int) (*Pattern, error) {
	if err := checkVersion(version); err != nil {
		return nil, err
	}
	d := p.document
	d.Version = version
	return &Pattern{document: d, columns: p.columns, fields: p.fields, key: p.key}, nil
}

func checkVersion(version int) error {
	if version < 1 || version > maxVersion {
		return fmt.Errorf("a pattern cannot have version %d. Give one from 1 to %d", version, maxVersion)
	}
	return nil
}

// Columns returns the names of a [Row]'s columns, the key's included.
func (p *Pattern) Columns() []string {
	names := make([]string, len(p.document.Columns))
	for i, spec := range p.document.Columns {
		names[i] = spec.Name
	}
	return names
}

// Key returns the names of the columns that values leave out, in the order that readers supply them.
func (p *Pattern) Key() []string { return slices.Clone(p.document.Key) }

// Check reports how p differs from a table's pattern in its key, columns or types. Weights and the
// order of the columns do not count. Use it on an edited pattern, and after a table is altered.
func (p *Pattern) Check(table *Pattern) error {
	if !slices.Equal(p.document.Key, table.document.Key) {
		return fmt.Errorf(`the pattern's "key" is %q. Make it the table's, %q`, p.document.Key, table.document.Key)
	}
	names, seen := p.Columns(), map[*dataType]bool{}
	for _, actual := range table.fields {
		i := slices.Index(names, actual.name)
		switch {
		case i < 0:
			return fmt.Errorf(`the pattern lacks the column %q. Add {"name": %[1]q, "type": %q}`, actual.name, actual.typ.name)
		case p.fields[i].typ.name != actual.typ.name:
			return fmt.Errorf(`column %q has the "type" %q. Make it the table's, %q`, actual.name, p.fields[i].typ.name, actual.typ.name)
		case !p.fields[i].typ.fits(actual.typ, seen):
			return fmt.Errorf(`column %q: "types" does not define %q as the database does. Copy them from a new pattern`, actual.name, actual.typ.name)
		}
	}
	actual := table.Columns()
	for _, name := range names {
		if !slices.Contains(actual, name) {
			return fmt.Errorf("the table has no column %q among those to be packed. Name it among them, or remove it from the pattern", name)
		}
	}
	return nil
}
