package codec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The rows measured follow those of the sample, as a table's new rows do.
func TestBitsForACell(t *testing.T) {
	const columns, sampled, measured = 8, 1000, 200
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from string) string {
		words := strings.Split(from, "|")
		return words[random.IntN(len(words))]
	}
	sentence := func(words string) (text string) {
		for range 10 {
			text += pick(words)
		}
		return text
	}
	token := func(int) string { return string(appendUUID(nil, uuid{random.Uint64(), random.Uint64()})) }
	epoch := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	var latest string

	for _, c := range []struct {
		name, typ string
		most      float64
		cell      func(place int) string
	}{
		{"NULL", "text", 1, func(int) string { return null }},
		{"boolean", "boolean", 2, func(int) string { return pick("t|f") }},
		{"integer", "bigint", 13, func(int) string { return strconv.Itoa(5e9 + random.IntN(1000)) }},
		{"scattered integers", "bigint", 3.5, func(int) string { return pick("-7|1000|1001|88888888888") }},
		{"price", "numeric", 17, func(int) string { return fmt.Sprintf("%d.%02d", random.IntN(100), random.IntN(100)) }},
		{"date", "date", 12, func(int) string { return epoch.AddDate(0, 0, random.IntN(365)).Format(time.DateOnly) }},
		{"rising time", "timestamp with time zone", 52, func(place int) string {
			return epoch.Add(time.Duration(place)*time.Minute + time.Duration(random.IntN(1e9))).Format("2006-01-02 15:04:05.999999+00")
		}},
		{"uuid", "uuid", 130, token},
		{"uuid as text", "text", 130, token},
		{"copies", "uuid", 18, func(place int) string {
			if place%columns == 0 {
				latest = token(place)
			}
			return latest
		}},
		{"label", "text", 3.5, func(int) string { return pick("pending|approved|rejected|archived") }},
		{"English", "text", 48, func(int) string { return sentence("the |quick |brown |fox |jumps |over |lazy |dogs ") }},
		{"Japanese", "text", 48, func(int) string { return sentence("自然|と|ふれあう|まち|未来|へ|輝く|笑顔") }},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows := make([]Row, sampled+measured)
			for i := range rows {
				for j := range columns {
					rows[i] = append(rows[i], row(c.cell(i*columns+j))...)
				}
			}
			p := train(t, tableOf(t, slices.Repeat([]string{c.typ}, columns)...), rows[:sampled])
			total := 0
			for _, r := range rows[sampled:] {
				total += len(roundTrip(t, p, p, r)) - 1
			}
			if bits := float64(8*total) / (measured * columns); bits > c.most {
				t.Errorf("a cell takes %.1f bits, want at most %g", bits, c.most)
			}
		})
	}
}

// JSON takes six bytes for each control character, and the budget has to count them all.
func TestPatternKeepsToItsBudget(t *testing.T) {
	var sample []Row
	for i := range 2000 {
		sample = append(sample, row(strconv.Itoa(i/2)+strings.Repeat("\x01", 50)))
	}
	p := train(t, tableOf(t, "text"), sample)
	text, err := p.MarshalJSON()
	must(t, err)
	if len(text) < columnBudget/2 || len(text) > 2*columnBudget {
		t.Errorf("the pattern has %d bytes, and its values and symbols may each have %d", len(text), columnBudget)
	}
	roundTrip(t, p, reread(t, p), sample[len(sample)-1])
}
