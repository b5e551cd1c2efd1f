package tests

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

// These types spell out the JSON that programs rely on. Fields may be added to it, but none may go.

type indexReport struct {
	Name        string     `json:"name"`
	Kind        string     `json:"kind"`
	SourceTable string     `json:"source_table"`
	Capture     string     `json:"capture"`
	State       string     `json:"state"`
	Position    *string    `json:"position"`
	CurrentAsOf *time.Time `json:"current_as_of"`
	Error       *string    `json:"error"`
}

type statusReport struct {
	Indexes []struct {
		indexReport
		LagBytes   *int64   `json:"lag_bytes"`
		LagSeconds *float64 `json:"lag_seconds"`
	} `json:"indexes"`
	Slot *struct {
		Name          string `json:"name"`
		Active        bool   `json:"active"`
		Lost          bool   `json:"lost"`
		RetainedBytes int64  `json:"retained_bytes"`
	} `json:"slot"`
}

type slotReport struct {
	Name          string `json:"name"`
	Database      string `json:"database"`
	Plugin        string `json:"plugin"`
	Active        bool   `json:"active"`
	Ours          bool   `json:"ours"`
	Lost          bool   `json:"lost"`
	Confirmed     string `json:"confirmed"`
	RetainedBytes int64  `json:"retained_bytes"`
}

type checkReport struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix"`
	Grant  string `json:"grant"`
}

// drift is what reconcile counts.
type drift struct {
	Missing   int `json:"missing"`
	Extra     int `json:"extra"`
	Changed   int `json:"changed"`
	BadCounts int `json:"bad_counts"`
}

type reconcileResult struct {
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	Compared int    `json:"compared"`
	drift
	Repaired int     `json:"repaired"`
	Resumed  int     `json:"resumed"`
	State    string  `json:"state"`
	Error    *string `json:"error"`
	Samples  []struct {
		Kind    string    `json:"kind"`
		Of      string    `json:"of"`
		Columns []string  `json:"columns"`
		Key     []*string `json:"key"`
	} `json:"samples"`
}

type offsetReport struct {
	Name        string  `json:"name"`
	SourceTable string  `json:"source_table"`
	Capture     string  `json:"capture"`
	Position    *string `json:"position"`
}

// reported runs a command with --json. All of its standard output must be one value with every field of T.
func reported[T any](e *env, code int, args ...string) T {
	e.t.Helper()
	output := []byte(e.exits(code, append(args, "--json")...).Stdout)
	var report T
	if err := json.Unmarshal(output, &report); err != nil {
		e.t.Fatalf("replicator %q: %v\n%s", args, err, output)
	}
	expectFields(e.t, output, reflect.TypeFor[T]())
	return report
}

func expectFields(t *testing.T, text json.RawMessage, shape reflect.Type) {
	t.Helper()
	switch shape.Kind() {
	case reflect.Pointer:
		if string(text) != "null" {
			expectFields(t, text, shape.Elem())
		}
	case reflect.Slice:
		var elements []json.RawMessage
		if must(t, json.Unmarshal(text, &elements)); elements == nil {
			t.Errorf("an empty %s is null, want []", shape)
		}
		for _, element := range elements {
			expectFields(t, element, shape.Elem())
		}
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(shape) {
			name, tagged := field.Tag.Lookup("json")
			if !tagged {
				continue
			}
			var object map[string]json.RawMessage
			if must(t, json.Unmarshal(text, &object)); object[name] == nil {
				t.Fatalf("%q is missing from %s", name, text)
			}
			expectFields(t, object[name], field.Type)
		}
	}
}

func (e *env) listIndexes() []indexReport {
	e.t.Helper()
	return reported[struct {
		Indexes []indexReport `json:"indexes"`
	}](e, 0, "index", "list").Indexes
}

func (e *env) reconcile(code int, args ...string) []reconcileResult {
	e.t.Helper()
	return reported[struct {
		Results []reconcileResult `json:"results"`
	}](e, code, append([]string{"reconcile"}, args...)...).Results
}

func (e *env) listOffsets() []offsetReport {
	e.t.Helper()
	return reported[struct {
		Offsets []offsetReport `json:"offsets"`
	}](e, 0, "offsets", "list").Offsets
}

// listSlots returns the slots of the source database, leaving out those of other tests.
func (e *env) listSlots() []slotReport {
	e.t.Helper()
	all := reported[struct {
		Slots []slotReport `json:"slots"`
	}](e, 0, "slot", "list").Slots
	return filter(all, func(s slotReport) bool { return s.Database == e.source.name })
}

// problems runs check, and returns the text of the problems that it found.
func (e *env) problems(code int) string {
	e.t.Helper()
	checks := reported[struct {
		Checks []checkReport `json:"checks"`
	}](e, code, "check").Checks
	if len(checks) == 0 {
		e.t.Error("nothing was checked")
	}
	var text string
	for _, c := range checks {
		switch {
		case c.Status == "ok":
		case c.Fix == "" || c.Status != "warning" && c.Status != "problem":
			e.t.Errorf("a check has no fix, or an unknown status: %+v", c)
		case c.Status == "problem":
			text += c.Name + ": " + c.Detail + " " + c.Fix + "\n"
		}
	}
	return text
}
