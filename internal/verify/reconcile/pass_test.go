package reconcile

import (
	"encoding/json"
	"testing"
)

// A field that is renamed or dropped does not come back.
func TestReleasedPassRoundTrips(t *testing.T) {
	const stored = `{"Begun":"2024-01-06T00:00:00Z","Filled":"2024-01-05T00:00:00Z",` +
		`"Cursor":{"Source":["7"],"Stored":["6"],"SourceDone":true,"Done":true},` +
		`"Audit":{"Node":3,"Group":"(a)","TreeDone":true,"Done":true},` +
		`"compared":9,"missing":1,"extra":2,"changed":3,"bad_counts":4,` +
		`"samples":[{"kind":"missing","of":"row","columns":["id"],"key":["7"]}]}`

	var p Pass
	if err := json.Unmarshal([]byte(stored), &p); err != nil {
		t.Fatal(err)
	}
	if again, err := json.Marshal(p); err != nil || string(again) != stored {
		t.Errorf("encoded %s, %v, want %s", again, err, stored)
	}
}
