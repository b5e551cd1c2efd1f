package poll

import (
	"fmt"
	"testing"
)

func TestSinceStartsAtTheFirstTransactionThatHasEndedSince(t *testing.T) {
	const epoch = 1 << 32
	for _, c := range []struct {
		name      string
		then, now snapshot
		want      string
	}{
		{"none was open", snapshot{100, 100, nil}, snapshot{110, 110, nil}, "100"},
		{"a late one has ended", snapshot{90, 100, []uint64{90, 95}}, snapshot{95, 110, []uint64{95}}, "90"},
		{"a long one goes on", snapshot{90, 100, []uint64{90, 95}}, snapshot{90, 110, []uint64{90}}, "95"},
		{"only a long one was open", snapshot{90, 100, []uint64{90}}, snapshot{90, 110, []uint64{90}}, "100"},
		{"on a standby", snapshot{90, 100, nil}, snapshot{90, 110, nil}, "90"},
		{"across the wrap", snapshot{epoch - 5, epoch - 5, nil}, snapshot{epoch + 9, epoch + 9, nil}, "4294967291"},
		{"after the wrap", snapshot{epoch + 7, epoch + 7, nil}, snapshot{epoch + 9, epoch + 9, nil}, "7"},
		{"half the IDs ago", snapshot{100, 100, nil}, snapshot{epoch/2 + 100, epoch/2 + 100, nil}, "any"},
		{"all the IDs ago", snapshot{100, 100, nil}, snapshot{epoch + 110, epoch + 110, nil}, "any"},
	} {
		stored, err := Decode(Offsets{{Snapshot: c.then}}.Encode())
		if err != nil {
			t.Fatal(err)
		}
		got := "any"
		if xid := (Moment{snapshot: c.now, nextXID: c.now.Xmax}).Since(stored[0]).XID; xid != nil {
			got = fmt.Sprint(*xid)
		}
		if got != c.want {
			t.Errorf("%s: a poll starts at transaction %s, want %s", c.name, got, c.want)
		}
	}
}
