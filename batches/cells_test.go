package batches

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// How tests spell the cells that are not text.
const (
	null    = "<null>"
	carried = "<carried>"
)

func cells(texts ...string) []Cell {
	out := make([]Cell, len(texts))
	for i, text := range texts {
		switch text {
		case null:
			out[i].Kind = Null
		case carried:
			out[i].Kind = Carried
		default:
			out[i] = Cell{Kind: Text, Text: []byte(text)}
		}
	}
	return out
}

// spell is the inverse of cells.
func spell(row []Cell) []string {
	out := make([]string, len(row))
	for i, c := range row {
		out[i] = [...]string{Null: null, Text: string(c.Text), Carried: carried}[c.Kind]
	}
	return out
}

var genText = rapid.OneOf(
	rapid.SampledFrom([]string{null, carried, "", "\x00", "\x01", "\xff"}),
	rapid.StringN(0, 3, -1),
	rapid.Map(rapid.IntRange(250, 258), func(n int) string { return strings.Repeat("x", n) }),
)

func TestCellsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(genText, 1, 6).Draw(t, "cells")
		encoded := AppendCells([]byte("kept"), cells(want[1:]...))
		got := ParseCells(cells(want[0]), bytes.TrimPrefix(encoded, []byte("kept")))
		assertEqual(t, want, spell(got))
	})
}

func TestCellsOrder(t *testing.T) {
	ascending := [][]string{
		{}, {null}, {null, "z"}, {""}, {"9"}, {"9", null}, {"9", "1"}, {"10"}, {"11"},
		{strings.Repeat("z", 252)}, {strings.Repeat("y", 253)}, {strings.Repeat("x", 255)}, {strings.Repeat("w", 256)},
	}
	var encoded []string
	for _, texts := range ascending {
		encoded = append(encoded, string(AppendCells(nil, cells(texts...))))
	}
	assertEqual(t, encoded, slices.Compact(slices.Sorted(slices.Values(encoded))))
}
