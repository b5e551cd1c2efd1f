package codec

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// KeyText returns a key as PostgreSQL prints it, given a value for each column of [Pattern.Key] as a
// person or a program might write it. It knows integers, uuids, booleans, dates and timestamps, which it
// reads in UTC unless they have an offset. A value of any other type must be exact, and is left as it is.
func (p *Pattern) KeyText(key []string) ([]string, error) {
	if len(key) != len(p.key) {
		return nil, fmt.Errorf("the key has %d values. Give one for each of %q", len(key), p.document.Key)
	}
	texts := slices.Clone(key)
	for part, i := range p.key {
		f := p.fields[i]
		text, example := f.typ.printed(strings.TrimSpace(key[part]))
		switch {
		case strings.Contains(key[part], "\x00"):
			return nil, fmt.Errorf("the value for %q has a zero byte, which no column can hold. Remove it", f.name)
		case text != "":
			texts[part] = text
		case example != "":
			return nil, fmt.Errorf("%.80q is no value for %q, of type %s. Write it like %s", key[part], f.name, f.typ.name, example)
		}
	}
	return texts, nil
}

// printed returns PostgreSQL's text for a value or, where that is empty, an example of one. Both are empty for a type
// that it does not know.
func (t *dataType) printed(typed string) (text, example string) {
	switch {
	case t.kind == kindInteger:
		if n, err := strconv.ParseInt(typed, 10, 64); err == nil {
			return strconv.FormatInt(n, 10), ""
		}
		return "", "4242"
	case t.kind == kindBoolean:
		if truth, err := strconv.ParseBool(strings.ToLower(typed)); err == nil {
			return strconv.FormatBool(truth)[:1], ""
		}
		return "", "true"
	case t.kind.instant():
		return printedInstant(t.kind, typed), time.Date(2024, 1, 6, 9, 30, 0, 0, time.UTC).Format(instantLayouts[t.kind])
	case t.name == "uuid":
		if d := strings.ToLower(strings.ReplaceAll(strings.Trim(typed, "{}"), "-", "")); len(d) == 32 {
			text = strings.Join([]string{d[:8], d[8:12], d[12:16], d[16:20], d[20:]}, "-")
		}
		if _, ok := parseUUID(text); ok {
			return text, ""
		}
		return "", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	}
	return "", ""
}

var instantLayouts = map[kind]string{
	kindDate: time.DateOnly, kindTimestamp: time.DateTime + ".999999", kindTimestampTZ: time.DateTime + ".999999-07",
}

// farInstant matches a date or a timestamp that Go cannot read, as PostgreSQL prints it.
var farInstant = regexp.MustCompile(`^(-?infinity|\d{5,}-\d\d-\d\d( [\d:.]+(\+00)?)?|\d{4}-\d\d-\d\d( [\d:.]+(\+00)?)? BC)$`)

func printedInstant(k kind, typed string) string {
	if farInstant.MatchString(typed) {
		return typed
	}
	typed = strings.Replace(strings.TrimSuffix(strings.ToUpper(typed), " UTC"), "T", " ", 1)
	for _, clock := range []string{"", " 15:04", " 15:04:05"} {
		for _, zone := range []string{"", "Z07", "Z0700", "Z07:00", " Z07", " Z0700", " Z07:00"} {
			t, err := time.Parse(time.DateOnly+clock+zone, typed)
			if err != nil {
				continue
			} else if k == kindTimestampTZ { // the others ignore an offset
				t = t.UTC()
			}
			return t.Round(time.Microsecond).Format(instantLayouts[k])
		}
	}
	return ""
}
