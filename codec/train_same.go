package codec

import (
	"bytes"
	"slices"
)

const (
	sameRows    = 1000 // of the sample, which are enough to see that columns agree
	sameReach   = 64   // how many columns back to look
	sameTrained = 3    // columns that one may copy
)

// trainSame finds the earlier columns that column i often repeats. It weighs those and NULL, and
// returns the counts of the cells that remain.
func (p *Pattern) trainSame(spec *columnSpec, i int, sample []Row) map[string]int {
	sources := p.chooseSame(i, sample)
	counts := map[string]int{}
	spec.Same = map[string]int{}
rows:
	for _, row := range sample {
		if row[i] == nil {
			spec.Weights.Null++
			continue
		}
		for _, other := range sources {
			if repeats(row, i, other) {
				spec.Same[p.fields[other].name]++
				continue rows
			}
		}
		counts[string(row[i])]++
	}
	return counts
}

func repeats(row Row, i, other int) bool { return row[other] != nil && bytes.Equal(row[i], row[other]) }

func (p *Pattern) chooseSame(i int, sample []Row) (sources []int) {
	// A cell's cost is the least that its value could take in bits, were it not copied.
	type costed struct {
		row  Row
		cost float64
	}
	var rows []costed
	counts := map[string]int{}
	for at := 0; at < len(sample); at += 1 + len(sample)/sameRows {
		if row := sample[at]; row[i] != nil {
			rows = append(rows, costed{row: row})
			counts[string(row[i])]++
		}
	}
	total := len(rows)
	for at, r := range rows {
		rows[at].cost = surprise(counts[string(r.row[i])], total)
	}

	for len(sources) < sameTrained {
		best, bestGain := -1, max(16, float64(total)/8)
		for other := max(0, i-sameReach); other < i; other++ {
			if p.columns[other].inKey || p.columns[other].kind != p.columns[i].kind {
				continue
			}
			matches, gain := 0, 0.0
			for _, r := range rows {
				if repeats(r.row, i, other) {
					matches, gain = matches+1, gain+r.cost
				}
			}
			// No code word is shorter than a bit, and the other cells' words grow to make room.
			gain -= float64(matches)*max(1, surprise(max(matches, 1), total)) +
				float64(len(rows)-matches)*surprise(max(total-matches, 1), total)
			if matches > 0 && gain > bestGain {
				best, bestGain = other, gain
			}
		}
		if best < 0 {
			break
		}
		sources = append(sources, best)
		rows = slices.DeleteFunc(rows, func(r costed) bool { return repeats(r.row, i, best) })
	}
	return sources
}
