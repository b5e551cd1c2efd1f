package codec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgrank/pgrank/codec"
)

func TestKeyText(t *testing.T) {
	t.Parallel()
	const timestamp, timestamptz = "timestamp without time zone", "timestamp with time zone"
	for _, c := range []struct{ typ, typed, want string }{
		{"bigint", " +007 ", "7"},
		{"bigint", "-9223372036854775808", "-9223372036854775808"},
		{"bigint", "7.0", "error: 4242"},
		{"bigint", "", "error: 4242"},
		{"boolean", "TRUE", "t"},
		{"boolean", "0", "f"},
		{"uuid", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"uuid", "a0eebc99", "error: a0eebc99-9c0b"},
		{"date", "2024-01-06T23:30:00-05:00", "2024-01-06"},
		{"date", "0044-03-15 BC", "0044-03-15 BC"},
		{"date", "6 January", "error: 2024-01-06"},
		{timestamp, "2024-01-06t09:30:00.250z", "2024-01-06 09:30:00.25"},
		{timestamp, "infinity", "infinity"},
		{timestamptz, "2024-01-06", "2024-01-06 00:00:00+00"},
		{timestamptz, "2024-01-06 09:30:00+05:30", "2024-01-06 04:00:00+00"},
		{timestamptz, "2024-01-06T15:00:00+0530", "2024-01-06 09:30:00+00"},
		{timestamptz, "2024-01-06 09:30:00.5 +0000 UTC", "2024-01-06 09:30:00.5+00"},
		{timestamptz, "2024-01-06 09:30", "2024-01-06 09:30:00+00"},
		{timestamptz, "12024-01-06 09:30:00+00", "12024-01-06 09:30:00+00"},
		{timestamptz, "2024-13-45", "error: 2024-01-06 09:30:00+00"},
		{"text", " 007 ", " 007 "},
		{"text", "", ""},
		{"text", "a\x00b", "error: zero byte"},
	} {
		pattern, err := codec.Parse(fmt.Appendf(nil, `{"format": 1, "key": ["k"], "columns": [{"name": "k", "type": %q}]}`, c.typ))
		if err != nil {
			t.Fatal(err)
		}
		got, err := pattern.KeyText([]string{c.typed})
		if advice, refused := strings.CutPrefix(c.want, "error: "); refused {
			if err == nil || !strings.Contains(err.Error(), advice) {
				t.Errorf("%s %q gave %q and %v, want an error with %q", c.typ, c.typed, got, err, advice)
			}
		} else if err != nil || got[0] != c.want {
			t.Errorf("%s %q gave %q and %v, want %q", c.typ, c.typed, got, err, c.want)
		}
	}
}
