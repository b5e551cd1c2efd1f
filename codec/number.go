package codec

import (
	"strconv"
	"strings"
)

const (
	scaleBits = 5
	maxScale  = 1<<scaleBits - 1
	maxDigits = 999_999_999_999_999_999
)

// A number is digits × 10⁻ˢᶜᵃˡᵉ, and prints exactly scale digits after the point. It counts days in
// a date column, seconds in a time or timestamp column, and itself in any other.
type number struct {
	digits int64
	scale  int
}

// parseNumber succeeds only if appendNumber gives the same text back.
func parseNumber(k kind, text string) (n number, ok bool) {
	const longest = len("-0.") + maxScale
	switch {
	case len(text) > longest:
		return n, false
	case k.temporal():
		n, ok = parseTemporal(k, text)
	default:
		n, ok = parseDecimal(text)
	}
	var printed [longest]byte
	return n, ok && n.printable(k) && string(appendNumber(printed[:0], k, n)) == text
}

func parseDecimal(text string) (n number, ok bool) {
	unsigned, negative := strings.CutPrefix(text, "-")
	for i := range len(unsigned) {
		switch c := unsigned[i]; {
		case c == '.':
			n.scale = len(unsigned) - i - 1
		case isDigit(c) && n.digits <= maxDigits/10:
			n.digits = n.digits*10 + int64(c-'0')
		default:
			return n, false
		}
	}
	if negative {
		n.digits = -n.digits
	}
	return n, true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// digitBounds gives the least and greatest digits that print at a scale. They cross if none does.
func digitBounds(k kind, scale int) (least, greatest int64) {
	switch {
	case !k.temporal() && scale <= maxScale:
		return -maxDigits, maxDigits
	case k == kindDate && scale == 0:
		return firstSecond / secondsInDay, endSecond/secondsInDay - 1
	case k == kindDate || scale >= len(powersOfTen):
		return 1, 0
	case k == kindTime:
		return 0, secondsInDay * powersOfTen[scale]
	default:
		return firstSecond * powersOfTen[scale], endSecond*powersOfTen[scale] - 1
	}
}

func (n number) printable(k kind) bool {
	least, greatest := digitBounds(k, n.scale)
	return least <= n.digits && n.digits <= greatest
}

// appendNumber takes a printable number.
func appendNumber(dst []byte, k kind, n number) []byte {
	if k.temporal() {
		return appendTemporal(dst, k, n)
	}
	if n.scale == 0 {
		return strconv.AppendInt(dst, n.digits, 10)
	}
	if n.digits < 0 {
		dst, n.digits = append(dst, '-'), -n.digits
	}
	var buffer [maxScale + 1]byte
	digits := strconv.AppendInt(buffer[:0], n.digits, 10)
	whole := len(digits) - n.scale
	if whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// zigzag numbers 0, -1, 1, -2 and so on from zero, so that small magnitudes have few bits.
func zigzag(n int64) uint64 { return uint64(n<<1 ^ n>>63) }

func unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }
