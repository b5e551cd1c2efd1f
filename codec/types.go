package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A kind is a group of types whose text is read the same way.
type kind uint8

const (
	kindText kind = iota // any type not below
	kindBoolean
	kindInteger
	kindFloat
	kindNumeric
	kindDate
	kindTime
	kindTimestamp
	kindTimestampTZ
	kindBytea
	kindJSON
	kindArray
	kindVector // int2vector and oidvector
	kindComposite
	kindHstore
	kindCast // to_jsonb calls a function that only the server has
)

func (k kind) temporal() bool { return kindDate <= k && k <= kindTimestampTZ }

// instant is true of the kinds that a time.Time can hold.
func (k kind) instant() bool { return k.temporal() && k != kindTime }

// builtIn has the names that format_type gives.
var builtIn = map[string]kind{
	"boolean": kindBoolean, "smallint": kindInteger, "integer": kindInteger, "bigint": kindInteger,
	"real": kindFloat, "double precision": kindFloat, "numeric": kindNumeric,
	"date": kindDate, "time without time zone": kindTime,
	"timestamp without time zone": kindTimestamp, "timestamp with time zone": kindTimestampTZ,
	"bytea": kindBytea, "json": kindJSON, "jsonb": kindJSON,
}

var definable = map[string]kind{
	"array": kindArray, "vector": kindVector, "composite": kindComposite, "hstore": kindHstore, "cast": kindCast, "text": kindText,
}

type dataType struct {
	name      string
	kind      kind
	element   *dataType
	delimiter byte
	fields    []field

	height int    // of the types within it
	cast   string // the name of a type of kindCast, if it is or holds one
}

// A field is a column, or a part of a composite type.
type field struct {
	name  string
	label string // the name in JSON, with its colon
	typ   *dataType
}

func newField(name string, typ *dataType) field {
	return field{name, string(appendJSONString(nil, name)) + ":", typ}
}

// plain drops the case and spacing that a person may have changed. Quoted names keep theirs.
func plain(name string) string {
	if strings.Contains(name, `"`) {
		return strings.TrimSpace(name)
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, strings.Join(strings.Fields(name), " "))
}

// A typeResolver builds each type of a pattern once.
type typeResolver struct {
	specs map[string]typeSpec
	built map[string]*dataType
}

func newTypeResolver(specs map[string]typeSpec) (typeResolver, error) {
	r := typeResolver{map[string]typeSpec{}, map[string]*dataType{}}
	for name, spec := range specs {
		if _, taken := r.specs[plain(name)]; taken {
			return r, fmt.Errorf(`"types" defines %q twice. Remove one`, plain(name))
		}
		r.specs[plain(name)] = spec
	}
	return r, nil
}

func (r typeResolver) resolve(name string, depth int) (*dataType, error) {
	if name = plain(name); name == "" {
		return nil, errors.New(`there is no "type". Check that the table has such a column, and give its type's name`)
	}
	t := r.built[name]
	if depth > maxNesting || t != nil && depth+t.height > maxNesting {
		return nil, fmt.Errorf(`type %q is within itself, or within more than %d others. Correct "types", or leave the column out`, name, maxNesting)
	}
	if t != nil {
		return t, nil
	}
	t = &dataType{name: name, kind: builtIn[name]}
	if spec, defined := r.specs[name]; defined {
		if err := r.define(t, spec, depth); err != nil {
			return nil, err
		}
	}
	r.built[name] = t
	return t, nil
}

func (r typeResolver) define(t *dataType, spec typeSpec, depth int) (err error) {
	var known bool
	if t.kind, known = definable[plain(spec.Kind)]; !known {
		return fmt.Errorf(`type %q has the "kind" %q. Use array, vector, composite, hstore, cast or text`, t.name, spec.Kind)
	}
	part := func(name string) (*dataType, error) {
		if plain(name) == "" {
			return nil, fmt.Errorf(`type %q lacks its "element", or the "type" of a field. Add it`, t.name)
		}
		inner, err := r.resolve(name, depth+1)
		if err == nil {
			t.height, t.cast = max(t.height, inner.height+1), max(t.cast, inner.cast)
		}
		return inner, err
	}
	switch t.kind {
	case kindCast:
		t.cast = t.name
	case kindArray, kindVector:
		if len(spec.Delimiter) > 1 {
			return fmt.Errorf(`type %q has the "delimiter" %q. Give one ASCII character`, t.name, spec.Delimiter)
		}
		t.delimiter = (spec.Delimiter + ",")[0]
		t.element, err = part(spec.Element)
	case kindComposite:
		for _, f := range spec.Fields {
			typ, err := part(f.Type)
			if err != nil {
				return err
			}
			t.fields = append(t.fields, newField(f.Name, typ))
		}
	}
	return err
}

// fits reports whether t reads the text of actual rightly. Types that fit are added to seen.
func (t *dataType) fits(actual *dataType, seen map[*dataType]bool) bool {
	if t.name != actual.name || t.kind != actual.kind && (t.kind != kindText || actual.kind != kindCast) {
		return false
	}
	if !seen[t] {
		seen[t] = t.delimiter == actual.delimiter && (t.element == nil || t.element.fits(actual.element, seen)) &&
			slices.EqualFunc(t.fields, actual.fields, func(a, b field) bool { return a.name == b.name && a.typ.fits(b.typ, seen) })
	}
	return seen[t]
}
