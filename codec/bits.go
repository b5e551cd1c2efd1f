package codec

import (
	"encoding/binary"
	"math/bits"
)

// sizeBits is the width of the field that gives a sized number's width.
const sizeBits = 6

// A bitWriter fills each byte from its high bit. Assigning an earlier copy to it undoes what was
// written since.
type bitWriter struct {
	bytes   []byte
	pending uint64 // in its low bits, what is not yet a whole byte
	count   int    // of pending bits, under 8
}

// write takes a value that fits in width bits.
func (w *bitWriter) write(value uint64, width int) {
	if width > 32 {
		w.write(value>>32, width-32)
		value, width = uint64(uint32(value)), 32
	}
	w.pending = w.pending<<width | value
	for w.count += width; w.count >= 8; w.count -= 8 {
		w.bytes = append(w.bytes, byte(w.pending>>(w.count-8)))
	}
}

// writeSized takes a value under 2⁶³.
func (w *bitWriter) writeSized(value uint64) {
	w.write(uint64(bits.Len64(value)), sizeBits)
	w.write(value, bits.Len64(value))
}

func sizedWidth(value uint64) int { return sizeBits + bits.Len64(value) }

func (w *bitWriter) position() int64 { return int64(len(w.bytes))*8 + int64(w.count) }

// finish pads the last byte with zeros.
func (w *bitWriter) finish() []byte {
	w.write(0, -w.count&7)
	return w.bytes
}

// A bitReader gives zeros past the end of its bytes, so callers check left only where they loop.
type bitReader struct {
	bytes    []byte
	position int64
}

// left is the number of unread bits, and is negative after reading past the end.
func (r *bitReader) left() int64 { return int64(len(r.bytes))*8 - r.position }

// peek returns at least the next 57 bits, in the high end of the result.
func (r *bitReader) peek() uint64 {
	rest := r.bytes[min(r.position>>3, int64(len(r.bytes))):]
	if len(rest) >= 8 {
		return binary.BigEndian.Uint64(rest) << (r.position & 7)
	}
	var window uint64
	for i, b := range rest {
		window |= uint64(b) << (56 - 8*i)
	}
	return window << (r.position & 7)
}

func (r *bitReader) read(width int) uint64 {
	if width > 56 {
		high := r.read(width - 32)
		return high<<32 | r.read(32)
	}
	value := r.peek() >> (64 - width)
	r.position += int64(width)
	return value
}

func (r *bitReader) readSized() uint64 { return r.read(int(r.read(sizeBits))) }
