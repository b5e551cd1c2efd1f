package decode

import (
	"errors"
	"fmt"
)

// A Tuple is a row: one Value for each Column of its Relation.
type Tuple []Value

// A Value is one column of a row.
type Value struct {
	Kind Kind
	Text []byte // nil unless Kind is Text, and then never nil
}

// Kind says what a Value holds.
type Kind byte

const (
	// Null is SQL's NULL. An old tuple that holds only the key also shows it
	// for every other column.
	Null Kind = iota
	// Unchanged is a TOASTed value that an update left alone, and that the
	// server therefore did not send.
	Unchanged
	// Text is a value as its type's output function prints it.
	Text
)

func (d *Decoder) readOld(r *reader) Tuple {
	if tag := r.byte(); tag != 'K' && tag != 'O' {
		r.fail(fmt.Errorf("old tuple is tagged %q, want 'K' or 'O'", tag))
	}
	d.oldRow = readTuple(r, d.oldRow)
	return d.oldRow
}

func (d *Decoder) readNew(r *reader) Tuple {
	if tag := r.byte(); tag != 'N' {
		r.fail(fmt.Errorf("new tuple is tagged %q, want 'N'", tag))
	}
	d.newRow = readTuple(r, d.newRow)
	return d.newRow
}

// readTuple reuses buf if it is large enough. The result is not nil even for
// a table without columns, because nil means that no tuple was sent.
func readTuple(r *reader, buf Tuple) Tuple {
	n := r.count16(1)
	if buf == nil || cap(buf) < n {
		buf = make(Tuple, n)
	}
	// Values left over from a wider row would keep its input alive.
	clear(buf)
	buf = buf[:n]
	for i := 0; i < n && r.err == nil; i++ {
		buf[i] = readValue(r)
	}
	return buf
}

func readValue(r *reader) Value {
	switch tag := r.byte(); tag {
	case 'n':
		return Value{Kind: Null}
	case 'u':
		return Value{Kind: Unchanged}
	case 't':
		return Value{Kind: Text, Text: r.counted()}
	case 'b':
		r.fail(errors.New("value is binary, and only text is supported"))
	default:
		r.fail(fmt.Errorf("unknown kind of value %q", tag))
	}
	return Value{}
}
