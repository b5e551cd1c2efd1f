package codec

import (
	"database/sql"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"
)

// A setter stores a cell in an addressable value of the type that it was made for.
type setter func(reflect.Value, cell) error

var errNull = errors.New("the value is NULL. Use a pointer or sql.Null")

func newSetter(t reflect.Type, from *dataType) (setter, error) {
	if implements[sql.Scanner](t) {
		return func(v reflect.Value, c cell) error {
			value, err := driverValue(from.kind, c)
			if err != nil {
				return err
			}
			return v.Addr().Interface().(sql.Scanner).Scan(value)
		}, nil
	}
	set, err := valueSetter(t, from)
	if err != nil {
		return nil, err
	}
	k := t.Kind()
	nullable := k == reflect.Pointer || k == reflect.Slice || k == reflect.Map || k == reflect.Interface
	return func(v reflect.Value, c cell) error {
		switch {
		case !c.null:
			return set(v, c)
		case nullable:
			v.SetZero()
			return nil
		default:
			return errNull
		}
	}, nil
}

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

// valueSetter makes a setter for cells that are not NULL. It never writes through what the value
// held before, which the caller may still have from an earlier row.
func valueSetter(t reflect.Type, from *dataType) (setter, error) {
	k, isArray := t.Kind(), from.kind == kindArray || from.kind == kindVector
	switch {
	case k == reflect.Pointer:
		return pointerSetter(t, from)
	case t == reflect.TypeFor[time.Time]() && from.kind.instant():
		return setTime, nil
	case t == reflect.TypeFor[json.RawMessage](), k == reflect.Interface && t.NumMethod() == 0,
		from.kind == kindJSON && implements[json.Unmarshaler](t):
		return jsonSetter(from), nil
	case implements[encoding.TextUnmarshaler](t) && t != reflect.TypeFor[time.Time]():
		return setUnmarshaled, nil
	case k == reflect.String:
		return setString, nil
	case k == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		return bytesSetter(from.kind), nil
	case from.kind == kindJSON, k == reflect.Map && (from.kind == kindHstore || from.kind == kindComposite):
		return jsonSetter(from), nil
	case k == reflect.Slice && isArray:
		return sliceSetter(t, from), nil
	case k == reflect.Struct && from.kind == kindComposite:
		return structSetter(t, from)
	}
	if set := scalarSetter(t, from); set != nil {
		return set, nil
	}
	return nil, fmt.Errorf("a %s cannot hold the type %s. Use a string or a sql.Scanner", t, from.name)
}

func pointerSetter(t reflect.Type, from *dataType) (setter, error) {
	element := t.Elem()
	if element.Kind() == reflect.Pointer {
		return nil, errors.New("this is a pointer to a pointer. Use just one")
	}
	set, err := newSetter(element, from)
	return func(v reflect.Value, c cell) error {
		fresh := reflect.New(element)
		v.Set(fresh)
		return set(fresh.Elem(), c)
	}, err
}

func jsonSetter(from *dataType) setter {
	return func(v reflect.Value, c cell) error {
		text, err := from.appendJSON(nil, c)
		if err != nil {
			return err
		}
		v.SetZero()
		return json.Unmarshal(text, v.Addr().Interface())
	}
}

// sliceSetter learns an array's dimensions only from each value, since its type does not fix them.
func sliceSetter(t reflect.Type, from *dataType) setter {
	setElement := sync.OnceValues(func() (setter, error) { return newSetter(t.Elem(), from.element) })
	setInner := sync.OnceValues(func() (setter, error) {
		if k := t.Elem().Kind(); k != reflect.Interface && (k != reflect.Slice || t.Elem().Elem().Kind() == reflect.Uint8) {
			return nil, errors.New("the array has more dimensions than the slice. Use a slice of slices")
		}
		return newSetter(t.Elem(), from)
	})
	return func(v reflect.Value, c cell) error {
		parts, err := from.parts(c.text)
		if err != nil {
			return err
		}
		v.Set(reflect.MakeSlice(t, len(parts), len(parts)))
		for i, part := range parts {
			choose := setElement
			if part.nested {
				choose = setInner
			}
			set, err := choose()
			if err == nil {
				err = set(v.Index(i), part)
			}
			if err != nil {
				return fmt.Errorf("element %d: %w", i+1, err)
			}
		}
		return nil
	}
}

func structSetter(t reflect.Type, from *dataType) (setter, error) {
	steps, err := newPlan(t, from.fields)
	return func(v reflect.Value, c cell) error {
		parts, err := from.parts(c.text)
		if err != nil {
			return err
		}
		return steps.store(v, parts)
	}, err
}
