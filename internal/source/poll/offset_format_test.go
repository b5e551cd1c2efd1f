package poll

import "testing"

// A field that is renamed or dropped does not come back.
func TestReleasedOffsetRoundTrips(t *testing.T) {
	const (
		fields = `"LSN":4096,"AsOf":"2024-01-06T00:00:00Z","Snapshot":{"Xmin":90,"Xmax":100,"Open":[90,95]},` +
			`"Floor":"5","Next":{"Stamp":"6","Seen":"2024-01-05T00:00:00Z","XID":99}`
		stored = `{"position":"90, past 5",` + fields + `,"Unfinished":{"Place":"(1,2)","File":16400,"Then":{"position":"",` + fields + `}}}`
	)
	o, err := Decode([]byte(stored))
	if again := string(o.Encode()); err != nil || again != stored {
		t.Errorf("encoded %s, %v, want %s", again, err, stored)
	}
}
