package codec

import "strings"

const (
	hexDigits = "0123456789abcdef"
	uuidShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
)

// A uuid is its high half, and then its low half.
type uuid [2]uint64

// parseUUID accepts only what appendUUID prints.
func parseUUID(text string) (u uuid, ok bool) {
	if len(text) != len(uuidShape) {
		return u, false
	}
	for i := range len(uuidShape) {
		digit := strings.IndexByte(hexDigits, text[i])
		switch {
		case uuidShape[i] == '-' && text[i] == '-':
		case uuidShape[i] == 'x' && digit >= 0:
			u = uuid{u[0]<<4 | u[1]>>60, u[1]<<4 | uint64(digit)}
		default:
			return u, false
		}
	}
	return u, true
}

func appendUUID(dst []byte, u uuid) []byte {
	dst = append(dst, uuidShape...)
	text := dst[len(dst)-len(uuidShape):]
	for i, c := range text {
		if c == 'x' {
			text[i] = hexDigits[u[0]>>60]
			u = uuid{u[0]<<4 | u[1]>>60, u[1] << 4}
		}
	}
	return dst
}
