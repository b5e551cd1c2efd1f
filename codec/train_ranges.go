package codec

import (
	"cmp"
	"slices"
)

const (
	trainedRanges = 64
	// rangeSize is about the most bytes that a range adds to a pattern.
	rangeSize = 100
	// headroom is how many times the sample's span a number may grow by and stay in a range.
	// Serial numbers and times only ever leave the sample behind.
	headroom = 16
)

type weightedRange struct {
	numberRange
	weight int
}

func (spec *columnSpec) trainRanges(k kind, numbers map[number]int, budget int) {
	ranges := fitRanges(k, numbers)
	ranges = ranges[:min(len(ranges), trainedRanges, budget/rangeSize)]
	slices.SortFunc(ranges, func(a, b weightedRange) int {
		return cmp.Or(cmp.Compare(a.scale, b.scale), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	for _, r := range ranges {
		from, to := appendNumber(nil, k, number{r.from, r.scale}), appendNumber(nil, k, number{r.to, r.scale})
		spec.Ranges = append(spec.Ranges, rangeSpec{string(from), string(to), r.weight})
	}
	for n, count := range numbers {
		if !slices.ContainsFunc(ranges, func(r weightedRange) bool { return r.holds(n) }) {
			spec.Weights.Number += count
		}
	}
}

// fitRanges returns a histogram of numbers, heaviest first, with a wide range around each scale's.
func fitRanges(k kind, numbers map[number]int) (ranges []weightedRange) {
	var byScale [maxScale + 1][]int64
	total := 0
	for n, count := range numbers {
		for range count {
			byScale[n.scale] = append(byScale[n.scale], n.digits)
		}
		total += count
	}
	for scale, digits := range byScale {
		if len(digits) < max(3, total/256) {
			continue
		}
		slices.Sort(digits)
		least, greatest := digitBounds(k, scale)
		histogram, _ := rangeFitter{scale, greatest, total}.fit(digits)

		first, last := digits[0], digits[len(digits)-1]
		wide := numberRange{max(least, first-(last-first)), greatest, scale}
		if last-first < (greatest-last)/headroom {
			wide.to = last + headroom*(last-first+1)
		}
		ranges = append(append(ranges, histogram...), weightedRange{wide, 1 + len(digits)/64})
	}
	slices.SortStableFunc(ranges, func(a, b weightedRange) int { return cmp.Compare(b.weight, a.weight) })
	return ranges
}

// A rangeFitter halves ranges of one scale wherever that saves enough bits.
type rangeFitter struct {
	scale    int
	greatest int64 // digits that print
	total    int   // of the column's numbers
}

// fit covers sorted digits, and returns the bits that they then take.
func (f rangeFitter) fit(digits []int64) ([]weightedRange, float64) {
	whole := weightedRange{numberRange{digits[0], digits[len(digits)-1], f.scale}, len(digits)}
	width := whole.width()
	whole.to = min(whole.from+1<<width-1, f.greatest)
	// The price of a range keeps the pattern small, and stops it fitting the sample's accidents.
	price := max(64, float64(f.total)/32)
	cost := float64(len(digits))*(float64(width)+surprise(len(digits), f.total)) + price
	if width > 0 && float64(len(digits)*width) > price {
		middle, _ := slices.BinarySearch(digits, whole.from+1<<(width-1))
		low, lowCost := f.fit(digits[:middle])
		high, highCost := f.fit(digits[middle:])
		if lowCost+highCost < cost {
			return append(low, high...), lowCost + highCost
		}
	}
	return []weightedRange{whole}, cost
}

// bitsSaved compares a code word of its own, for a number seen count times, with its best range.
func bitsSaved(ranges []weightedRange, n number, count int) float64 {
	saved := float64(scaleBits + sizedWidth(zigzag(n.digits)))
	for _, r := range ranges {
		if r.holds(n) {
			saved = min(saved, float64(r.width())+surprise(r.weight, count))
		}
	}
	return saved
}
