package decode

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestMain fixes the seed of the property tests. Pass -rapid.seed=0 for a
// random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func mustDecode(t *testing.T, d *Decoder, data []byte) Message {
	t.Helper()
	msg, err := d.Decode(data)
	if err != nil {
		t.Fatalf("Decode(%q): %v", data, err)
	}
	return msg
}

func TestExamplesAfterAnyMessage(t *testing.T) {
	for _, example := range examples {
		for _, previous := range examples {
			var d Decoder
			mustDecode(t, &d, []byte(previous.wire))
			if diff := cmp.Diff(example.want, mustDecode(t, &d, []byte(example.wire))); diff != "" {
				t.Errorf("%s after %s (-want +got):\n%s", example.name, previous.name, diff)
			}
		}
	}
}

func TestWrongLength(t *testing.T) {
	var d Decoder
	for _, example := range examples {
		for n := 1; n < len(example.wire); n++ {
			if _, err := d.Decode([]byte(example.wire[:n])); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Errorf("the first %d bytes of %s: error is %v", n, example.name, err)
			}
		}
		if _, err := d.Decode([]byte(example.wire + "x")); err == nil || !strings.Contains(err.Error(), "trailing") {
			t.Errorf("%s and one more byte: error is %v", example.name, err)
		}
	}
}

var malformed = []struct{ wire, want string }{
	{"", "message: no bytes"},
	{"S" + u32(1) + "\x01", "message: unknown type 'S'"},
	{"I" + u32(5) + "K" + list(), "Insert: new tuple is tagged 'K'"},
	{"I" + u32(5) + "N" + list("b"+counted("1")), "Insert: value is binary"},
	{"I" + u32(5) + "N" + list("x"), "Insert: unknown kind of value 'x'"},
	{"I" + u32(5) + "N" + u16(1<<16-1), "Insert: negative count or length -1"},
	{"I" + u32(5) + "N" + list("t"+u32(1<<32-1)), "Insert: negative count or length -1"},
	{"I" + u32(5) + "N" + list("t"+u32(1<<31-1)), "Insert: cut short"},
	{"U" + u32(5) + "K" + list() + "O" + list(), "Update: new tuple is tagged 'O'"},
	{"D" + u32(5) + "N" + list(), "Delete: old tuple is tagged 'N'"},
	{"T" + u32(1<<31-1) + "\x00", "Truncate: cut short"},
	{"R" + u32(5) + "\x00\x00d" + u16(1<<15-1), "Relation: cut short"},
	{"M\x02" + u64(9) + cstring("") + counted(""), "Message: flag is 2"},
}

func TestMalformed(t *testing.T) {
	for _, test := range malformed {
		msg, err := new(Decoder).Decode([]byte(test.wire))
		if msg != nil || err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("Decode(%q) = %v, %v; want an error with %q", test.wire, msg, err, test.want)
		}
	}
}

func TestRelationIsTheCallers(t *testing.T) {
	var d Decoder
	data := []byte("R" + u32(5) + cstring("s") + cstring("t") + "d" + list("\x00"+cstring("c")+u32(20)+u32(0)))
	got := mustDecode(t, &d, data)
	clear(data)
	for _, example := range examples {
		mustDecode(t, &d, []byte(example.wire))
	}
	want := &Relation{ID: 5, Namespace: "s", Name: "t", ReplicaIdentity: 'd', Columns: []Column{{Name: "c", Type: 20}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyRelationsAllocate(t *testing.T) {
	var d Decoder
	for _, example := range examples {
		if _, ok := example.want.(*Relation); ok {
			continue
		}
		data := []byte(example.wire)
		if n := testing.AllocsPerRun(100, func() { mustDecode(t, &d, data) }); n != 0 {
			t.Errorf("%s: %v allocations", example.name, n)
		}
	}
}

func BenchmarkUpdate(b *testing.B) {
	var d Decoder
	data := []byte("U" + u32(5) + "N" + list(text("123456"), text("9000"), text("eu-west")))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := d.Decode(data); err != nil {
			b.Fatal(err)
		}
	}
}
