package route

import (
	_ "embed" // for the query
	"slices"
)

//go:embed facts.sql
var factsSQL string

// An oid is in decimal, as both the tree and JSON have it.
type oid string

const noCollation oid = "0"

// facts are what the target's catalogs say of a query.
type facts struct {
	Tree         string            `json:"tree"`
	Layout       layout            `json:"layout"`
	LittleEndian bool              `json:"little_endian"`
	Types        map[oid]dataType  `json:"types"` // for a domain, its base type
	Operators    map[oid]operator  `json:"operators"`
	Functions    map[oid]function  `json:"functions"` // only PostgreSQL's own, that return one value and are not volatile
	Collations   map[oid]collation `json:"collations"`
}

// layout is the part of an index's layout that routes depend on.
type layout struct {
	Inputs []struct {
		Identity []term `json:"identity"`
	} `json:"inputs"`
	Uses []struct {
		Input int `json:"input"`
	} `json:"uses"`
	Key         []term `json:"key"`
	PartitionBy []term `json:"partition_by"`
	Clock       bool   `json:"clock"`
}

type term struct {
	Column string `json:"column"` // c1, c2 and so on
}

type dataType struct {
	Name   string `json:"name"`
	IsEnum bool   `json:"is_enum"`
	Family oid    `json:"family"` // of its default B-tree operators; empty for an array, a row and the like
	Equals string `json:"equals"` // that family's operator, as SQL writes it
	Hash   string `json:"hash"`   // a function that agrees with it, if a value may be too long for a B-tree
}

type operator struct {
	Operand    string `json:"operand"`     // the type on its left
	Compares   bool   `json:"compares"`    // it is one of a B-tree's: <, <=, =, >= or >
	EqualityOf []oid  `json:"equality_of"` // the B-tree families in which it is =
}

type function struct {
	Name      string   `json:"name"`
	Arguments []string `json:"arguments"`
	Strict    bool     `json:"strict"`
	Immutable bool     `json:"immutable"`
}

type collation struct {
	Name          string `json:"name"`
	Deterministic bool   `json:"deterministic"`
}

var (
	integerTypes = []string{"smallint", "integer", "bigint"}
	textTypes    = []string{"text", "character varying"}
	// Values of these types that are equal are identical, unlike 1.0 and 1.00.
	exactTypes = slices.Concat(integerTypes, textTypes,
		[]string{"boolean", "date", "timestamp without time zone", "timestamp with time zone", "uuid", "anyenum"})
)

// A valueType is a type with a collation: all that decides which values are equal.
type valueType struct{ typ, collation oid }

// comparable reports whether values of two types are equal in one sense, whichever of them is asked.
// Only then does a = b and b = c make a = c.
func (f *facts) comparable(a, b valueType) bool {
	first, second := f.Types[a.typ], f.Types[b.typ]
	both := func(names []string) bool {
		return slices.Contains(names, first.Name) && slices.Contains(names, second.Name)
	}
	return first.Family != "" && (first == second || both(integerTypes) || both(textTypes)) &&
		f.deterministic(a.collation) && f.deterministic(b.collation)
}

func (f *facts) deterministic(collation oid) bool {
	return collation == noCollation || f.Collations[collation].Deterministic
}

// exact reports whether no function can tell equal values of a type apart.
func (f *facts) exact(t valueType) bool {
	known := f.Types[t.typ]
	return (known.IsEnum || slices.Contains(exactTypes, known.Name)) && f.deterministic(t.collation)
}

// input returns the place in the layout of the table that a use reads. Both count from 1.
func (f *facts) input(use int) int { return f.Layout.Uses[use-1].Input }

func (f *facts) identity(use int) (columns []string) {
	for _, t := range f.Layout.Inputs[f.input(use)-1].Identity {
		columns = append(columns, t.Column)
	}
	return columns
}
