package codec

import (
	"strings"
	"time"
)

// Numbers stand for the years 1 to 9999, counted from 1970. Other times are packed as text.
const (
	secondsInDay = 86_400
	firstSecond  = -62_135_596_800
	endSecond    = 253_402_300_800
)

// powersOfTen has one for each scale that a time can have.
var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6}

// parseTime reads any finite date or timestamp that PostgreSQL prints in UTC.
func parseTime(text string) (t time.Time, scale int, ok bool) {
	text, bc := strings.CutSuffix(text, " BC")
	dash := strings.IndexByte(text, '-')
	if dash < 4 || dash > 7 || len(text) < dash+len("-01-01") {
		return t, 0, false
	}
	year, month, day := natural(text[:dash]), natural(text[dash+1:dash+3]), natural(text[dash+4:dash+6])
	if year|month|day < 0 {
		return t, 0, false
	}
	if bc {
		year = 1 - year
	}
	var clock number
	if rest := text[dash+6:]; rest != "" {
		if clock, ok = parseClock(strings.TrimSuffix(rest[1:], "+00")); !ok {
			return t, 0, false
		}
	}
	sinceMidnight := time.Duration(clock.digits*powersOfTen[6-clock.scale]) * time.Microsecond
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Add(sinceMidnight), clock.scale, true
}

// parseClock returns the seconds since midnight.
func parseClock(text string) (number, bool) {
	const whole = len("00:00:00")
	if len(text) < whole || len(text) > len("00:00:00.000000") {
		return number{}, false
	}
	decimals := text[min(whole+1, len(text)):]
	hour, minute, second, fraction := natural(text[:2]), natural(text[3:5]), natural(text[6:8]), natural(decimals)
	digits := int64(hour*3600+minute*60+second)*powersOfTen[len(decimals)] + int64(fraction)
	return number{digits, len(decimals)}, hour|minute|second|fraction >= 0
}

// natural reads a few digits, and returns -1 for anything else.
func natural(text string) (n int) {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return -1
		}
		n = n*10 + int(text[i]-'0')
	}
	return n
}

func parseTemporal(k kind, text string) (number, bool) {
	if k == kindTime {
		return parseClock(text)
	}
	t, scale, ok := parseTime(text)
	if k == kindDate {
		return number{digits: t.Unix() / secondsInDay}, ok
	}
	return number{t.UnixMicro() / powersOfTen[6-scale], scale}, ok
}

func appendTemporal(dst []byte, k kind, n number) []byte {
	switch k {
	case kindDate:
		return appendDate(dst, n.digits)
	case kindTime:
		return appendClock(dst, n)
	}
	day := secondsInDay * powersOfTen[n.scale]
	days, rest := n.digits/day, n.digits%day
	if rest < 0 {
		days, rest = days-1, rest+day
	}
	dst = appendClock(append(appendDate(dst, days), ' '), number{rest, n.scale})
	if k == kindTimestampTZ {
		dst = append(dst, "+00"...)
	}
	return dst
}

func appendDate(dst []byte, days int64) []byte {
	year, month, day := time.Unix(days*secondsInDay, 0).UTC().Date()
	dst = append(appendPair(appendPair(dst, year/100), year%100), '-')
	return appendPair(append(appendPair(dst, int(month)), '-'), day)
}

func appendClock(dst []byte, n number) []byte {
	seconds, fraction := int(n.digits/powersOfTen[n.scale]), int(n.digits%powersOfTen[n.scale])
	dst = append(appendPair(dst, seconds/3600), ':')
	dst = appendPair(append(appendPair(dst, seconds/60%60), ':'), seconds%60)
	if n.scale == 0 {
		return dst
	}
	dst = append(dst, ".000000"[:1+n.scale]...)
	for i := len(dst) - 1; fraction > 0; i, fraction = i-1, fraction/10 {
		dst[i] += byte(fraction % 10)
	}
	return dst
}

func appendPair(dst []byte, n int) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }
