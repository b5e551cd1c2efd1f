package codec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"
)

const (
	maxSample = 100_000 // rows

	// Bytes of JSON that values may take, and that symbols may take again.
	tableBudget  = 1 << 20
	columnBudget = 128 << 10

	longestValue = 1024 // bytes
)

// Train returns a pattern with the columns of p and a new version, fitted to a sample of up to
// 100,000 rows. About 20,000 drawn at random serve well, and an empty sample is allowed. The same
// sample always gives the same pattern.
func (p *Pattern) Train(version int, sample []Row) (*Pattern, error) {
	if err := checkVersion(version); err != nil {
		return nil, err
	}
	if version == p.Version() {
		return nil, fmt.Errorf("the pattern already has version %d, and would misread its own values if retrained. Give another", version)
	}
	if len(sample) > maxSample {
		return nil, fmt.Errorf("the sample has %d rows. Give at most %d", len(sample), maxSample)
	}
	for _, row := range sample {
		if err := p.checkRow(row); err != nil {
			return nil, err
		}
	}
	d := p.document
	d.Version, d.Columns = version, make([]columnSpec, len(p.columns))
	for i, f := range p.fields {
		d.Columns[i] = columnSpec{Name: f.name, Type: f.typ.name}
		if !p.columns[i].inKey {
			counts := p.trainSame(&d.Columns[i], i, sample)
			d.Columns[i].train(f.typ.kind, counts, min(columnBudget, tableBudget/len(p.columns)))
		}
	}
	return compile(d)
}

// train chooses the ways of writing the cells in counts.
func (spec *columnSpec) train(k kind, counts map[string]int, budget int) {
	if k == kindBoolean { // whatever the sample lacks
		counts["t"] += 2
		counts["f"] += 2
	}
	texts := byCount(counts)
	spec.Values = chooseValues(k, texts, counts, budget)

	var corpus []string
	numbers := map[number]int{}
	for _, text := range texts {
		count := counts[text]
		if spec.Values[text] > 0 {
			count = 0
		}
		n, isNumber := parseNumber(k, text)
		_, isUUID := parseUUID(text)
		switch {
		case isNumber:
			numbers[n] = count
		case isUUID:
			spec.Weights.UUID += count
		case utf8.ValidString(text):
			// Values never seen resemble the distinct ones more than the common ones, so each counts once.
			corpus = append(corpus, text)
			spec.Weights.Text += count
		default:
			spec.Weights.Raw += count
		}
	}
	spec.trainRanges(k, numbers, budget)
	if spec.Weights.Text > 0 {
		spec.trainSymbols(corpus, budget)
	}
}

// chooseValues picks the dictionary from texts, which come commonest first.
func chooseValues(k kind, texts []string, counts map[string]int, budget int) map[string]int {
	numbers := map[number]int{}
	for text, count := range counts {
		if n, ok := parseNumber(k, text); ok {
			numbers[n] = count
		}
	}
	ranges := fitRanges(k, numbers)

	values := map[string]int{}
	for _, text := range texts {
		count := counts[text]
		if count < 2 {
			break
		}
		if len(text) > longestValue || !utf8.ValidString(text) {
			continue
		}
		size := entrySize(text)
		if n, ok := parseNumber(k, text); ok && float64(count)*bitsSaved(ranges, n, count) < float64(8*size) {
			continue
		}
		if size <= budget {
			values[text], budget = count, budget-size
		}
	}
	return values
}

// entrySize is about the bytes that text and its weight add to a pattern.
func entrySize(text string) int {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return len(quoted) + len(":123,")
}

// byCount returns the keys of counts, commonest first.
func byCount[Count int | float64](counts map[string]Count) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		if order := cmp.Compare(counts[b], counts[a]); order != 0 {
			return order
		}
		return cmp.Compare(a, b)
	})
}

// surprise is the bits that an ideal code spends on something that happens count times in total.
func surprise(count, total int) float64 { return math.Log2(float64(total) / float64(count)) }
