package decode

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func unchanged(dst, text []byte) []byte { return append(dst, text...) }

func TestTranscodeConvertsNamesAndValues(t *testing.T) {
	lengthen := func(dst, text []byte) []byte {
		return append(dst, bytes.ReplaceAll(text, []byte("a"), []byte("ä"))...)
	}
	// The other fields have the byte of an "a" too.
	messages := func(s string) []string {
		return []string{
			"B" + u64('a') + u64('a') + u32('a'),
			"O" + u64('a') + cstring(s),
			"Y" + u32('a') + cstring(s) + cstring(s),
			"R" + u32('a') + cstring(s) + cstring(s) + "d" + list("\x01"+cstring(s)+u32('a')+u32('a'), "\x00"+cstring(s)+u32('a')+u32('a')),
			"I" + u32('a') + "N" + list(text(s), "n", text("")),
			"U" + u32('a') + "K" + list(text(s), "n") + "N" + list("u", text(s)),
			"D" + u32('a') + "O" + list(text(s)),
			"M\x01" + u64('a') + cstring(s) + counted("a"),
		}
	}
	want := messages("bänd")
	for i, wire := range messages("band") {
		if got, err := Transcode(nil, []byte(wire), lengthen); err != nil || string(got) != want[i] {
			t.Errorf("%q became %q (error: %v), want %q", wire, got, err, want[i])
		}
	}
}

func TestTranscodeTakesEveryMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wire := genMessage().Draw(t, "message")
		if got, err := Transcode(nil, []byte(wire), unchanged); err != nil || string(got) != wire {
			t.Fatalf("became %q (error: %v)", got, err)
		}
	})
}

func FuzzTranscode(f *testing.F) {
	for _, example := range examples {
		f.Add([]byte(example.wire))
	}
	for _, test := range malformed {
		f.Add([]byte(test.wire))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := Transcode(nil, data, unchanged); err == nil && !bytes.Equal(got, data) {
			t.Errorf("%q became %q", data, got)
		}
	})
}
