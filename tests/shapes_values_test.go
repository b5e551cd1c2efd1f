package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator draws a column's value as a SQL literal. The era counts the rounds of a history.
type generator func(r *rand.Rand, era int) string

func oneOf(texts ...string) generator {
	return func(r *rand.Rand, _ int) string { return literal(pick(r, texts...)) }
}

// numbered prints one of the first n integers in a format.
func numbered(format string, n int) generator {
	return func(r *rand.Rand, _ int) string { return literal(fmt.Sprintf(format, r.IntN(n))) }
}

// drifting draws from a window that moves up, which fills one end of a tree and drains the other.
func drifting(width int) generator {
	return func(r *rand.Rand, era int) string { return literal(itoa(era*width/2 + r.IntN(width) - width/2)) }
}

// spelled joins up to n of the pieces.
func spelled(n int, pieces ...string) generator {
	return func(r *rand.Rand, _ int) string {
		var text strings.Builder
		for range 1 + r.IntN(n) {
			text.WriteString(pick(r, pieces...))
		}
		return literal(text.String())
	}
}

// long draws one of n texts of a size, too irregular to be compressed.
func long(size, n int) generator {
	return func(r *rand.Rand, _ int) string {
		letters, text := rand.New(rand.NewPCG(uint64(r.IntN(n)), 0)), make([]byte, size)
		for i := range text {
			text[i] = byte('0' + letters.IntN(75))
		}
		return literal(string(text))
	}
}

// or draws from another generator one time in n.
func (g generator) or(n int, other generator) generator {
	return func(r *rand.Rand, era int) string {
		if r.IntN(n) == 0 {
			return other(r, era)
		}
		return g(r, era)
	}
}

func (g generator) orNull() generator {
	return g.or(5, func(*rand.Rand, int) string { return "NULL" })
}

var (
	// awkwardText holds what quoting of rows, arrays or COPY could get wrong.
	awkwardText = oneOf("", " ", "NULL", `\N`, `\.`, `a\b`, `"`, "it's", "(1,2)", "{x}", "a,b", "two\nlines", "dos\r\n", "\ttab", "$$", "%s", "順位", "🏆")
	floats      = numbered("%d.25", 40).or(2, oneOf("NaN", "Infinity", "-Infinity", "0", "-0", "0.1", "0.30000000000000004", "1e-30", "-3e38"))
	// Most of these numerics are equal to another that prints differently.
	numerics = numbered("%d.0", 12).or(2, numbered("%d.00", 12)).or(5, oneOf("NaN", "-0.5", "9007199254740992", "9007199254740993"))
	instants = numbered("2024-03-10 %02d:30:00-08", 24).or(4, oneOf("infinity", "-infinity", "0044-03-15 12:00:00+00 BC", "2024-03-10 08:30:00.000001+00"))
	words    = spelled(2, "a", "A", "á", "b", "B", "z", "ä", "ß", "ss", "_", "é", "E")
)
