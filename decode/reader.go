package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

// postgresEpoch is 2000-01-01 00:00 UTC, in Unix seconds.
const postgresEpoch = 946_684_800

// A reader consumes the fields of one message. It keeps its first error and
// reads zeros from then on, so that a parser checks only once, at the end.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

// finish returns the first error. Bytes left unread are one.
func (r *reader) finish() error {
	if len(r.rest) > 0 {
		return fmt.Errorf("%d trailing bytes", len(r.rest))
	}
	return r.err
}

func (r *reader) startsWith(b byte) bool {
	return len(r.rest) > 0 && r.rest[0] == b
}

// take consumes n bytes, which must be there. Appending to the result cannot
// overwrite what follows.
func (r *reader) take(n int) []byte {
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// fixed consumes a field of n bytes. If they are missing it returns n zeros.
func (r *reader) fixed(n int) []byte {
	if len(r.rest) < n {
		r.fail(fmt.Errorf("cut short: a field needs %d bytes, and %d remain", n, len(r.rest)))
		return make([]byte, n)
	}
	return r.take(n)
}

func (r *reader) byte() byte     { return r.fixed(1)[0] }
func (r *reader) uint16() uint16 { return binary.BigEndian.Uint16(r.fixed(2)) }
func (r *reader) uint32() uint32 { return binary.BigEndian.Uint32(r.fixed(4)) }
func (r *reader) uint64() uint64 { return binary.BigEndian.Uint64(r.fixed(8)) }

func (r *reader) bool() bool {
	b := r.byte()
	if b > 1 {
		r.fail(fmt.Errorf("flag is %d, want 0 or 1", b))
	}
	return b == 1
}

func (r *reader) time() time.Time {
	micros := int64(r.uint64())
	return time.Unix(postgresEpoch+micros/1e6, micros%1e6*1e3).UTC()
}

// cstring consumes a string and the NUL that ends it.
func (r *reader) cstring() []byte {
	n := bytes.IndexByte(r.rest, 0)
	if n < 0 {
		r.fail(errors.New("cut short: a string has no terminator"))
		return nil
	}
	return r.take(n + 1)[:n:n]
}

// counted consumes a 32-bit length and that many bytes.
func (r *reader) counted() []byte {
	return r.take(r.count32(1))
}

func (r *reader) count16(minSize int) int { return r.checkCount(int(int16(r.uint16())), minSize) }
func (r *reader) count32(minSize int) int { return r.checkCount(int(int32(r.uint32())), minSize) }

// checkCount returns n if that many items of at least minSize bytes could
// follow, which makes n safe to allocate by.
func (r *reader) checkCount(n, minSize int) int {
	switch {
	case n < 0:
		r.fail(fmt.Errorf("negative count or length %d", n))
	case n > len(r.rest)/minSize:
		r.fail(fmt.Errorf("cut short: a count or length is %d, and %d bytes remain", n, len(r.rest)))
	default:
		return n
	}
	return 0
}
