package decode

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Transcode appends a pgoutput message to dst, with its text in another encoding. That is every value
// of a row and every name, but not the content of a logical decoding message.
//
// convert appends one text to its first argument, and must add no zero byte.
func Transcode(dst, data []byte, convert func(dst, text []byte) []byte) ([]byte, error) {
	if len(data) == 0 {
		return nil, errors.New("transcode pgoutput message: no bytes")
	}
	t := transcoder{reader: reader{rest: data}, out: dst, convert: convert}
	switch t.keepByte() {
	case 'O':
		t.keep(8)
		t.name()
	case 'Y':
		t.keep(4)
		t.name()
		t.name()
	case 'R':
		t.relation()
	case 'I', 'U', 'D':
		for t.keep(4); len(t.rest) > 0 && t.err == nil; {
			t.tuple()
		}
	case 'M':
		t.keep(1 + 8)
		t.name()
	}
	if t.err != nil {
		return nil, fmt.Errorf("transcode pgoutput message %q: %w", data[0], t.err)
	}
	return append(t.out, t.rest...), nil
}

// A transcoder writes each field as it reads it.
type transcoder struct {
	reader
	out     []byte
	convert func(dst, text []byte) []byte
}

func (t *transcoder) keep(bytes int) {
	for range bytes {
		t.keepByte()
	}
}

func (t *transcoder) keepByte() byte {
	b := t.byte()
	t.out = append(t.out, b)
	return b
}

func (t *transcoder) keepCount() int {
	n := t.count16(1)
	t.out = binary.BigEndian.AppendUint16(t.out, uint16(n))
	return n
}

func (t *transcoder) name() { t.out = append(t.convert(t.out, t.cstring()), 0) }

func (t *transcoder) relation() {
	t.keep(4)
	t.name()
	t.name()
	t.keep(1)
	for range t.keepCount() {
		t.keep(1)
		t.name()
		t.keep(4 + 4)
	}
}

func (t *transcoder) tuple() {
	const lengthSize = 4

	t.keep(1) // which tuple it is
	for range t.keepCount() {
		if tag := t.keepByte(); tag == 'n' || tag == 'u' {
			continue
		} else if tag != 't' {
			t.fail(fmt.Errorf("a value of kind %q is not text", tag))
			return
		}
		start := len(t.out)
		t.out = t.convert(binary.BigEndian.AppendUint32(t.out, 0), t.counted())
		binary.BigEndian.PutUint32(t.out[start:], uint32(len(t.out)-start-lengthSize))
	}
}
