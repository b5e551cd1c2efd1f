package keyspace

import (
	"bytes"
	"encoding/gob"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

// The bytes in this file are in the form that the first release wrote to Redis.

func TestReleasedStepDecodes(t *testing.T) {
	stored, err := hex.DecodeString("347f030101047374657001ff8000010301074275636b65747301040001065665696c6564010200010657726974657301ff8800000024ff" +
		"87040101136d61705b696e745d2a6d61696e2e777269746501ff8800010401ff82000020ff81030102ff82000102010552657365740102" +
		"000104526f777301ff8600000019ff850201010a5b5d6d61696e2e526f7701ff860001ff84000025ff8303010103526f7701ff84000102" +
		"01054669656c64010c00010556616c7565010a0000001cff80010a0101010106010101020101370103726f7700010138000000")
	if err != nil {
		t.Fatal(err)
	}
	var got step
	if err := gob.NewDecoder(bytes.NewReader(stored)).Decode(&got); err != nil {
		t.Fatal(err)
	}
	want := step{5, true, map[int]*write{3: {true, []Row{{"7", []byte("row")}, {"8", nil}}}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("decoded %+v, want %+v", got, want)
	}
}

func TestReleasedStateRoundTrips(t *testing.T) {
	const stored = `{"position":9,"last_commit":8,"last_commit_at":"2024-01-06T00:00:00Z","as_of":"2024-01-06T00:00:00Z",` +
		`"rows":7,"buckets":6,"applied":4,"logged":5,"torn":true,"servers":"a"}`

	day := time.Date(2024, 1, 6, 0, 0, 0, 0, time.UTC)
	var got state
	if err := json.Unmarshal([]byte(stored), &got); err != nil || got != (state{Offset{9, 8, day, day}, 7, 6, 4, 5, true, "a"}) {
		t.Errorf("decoded %+v, %v", got, err)
	}
	if again := string(got.encode()); again != stored {
		t.Errorf("encoded %s, want %s", again, stored)
	}
}

func TestReleasedLabelRoundTrips(t *testing.T) {
	for stored, want := range map[string]label{"12 5": {12, 5, false}, "12 5 v": {12, 5, true}} {
		if got, ok := parseLabel(stored); !ok || got != want || got.String() != stored {
			t.Errorf("%q is read as %#v, and written as %q", stored, got, got)
		}
	}
}
