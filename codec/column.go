package codec

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
)

// The ways of writing a cell that every column has. Its same, ranges and values follow, in that order.
const (
	wayNull = iota
	wayRaw
	wayText
	wayNumber
	wayUUID
	firstSame
)

// A column is a columnSpec made ready for use.
type column struct {
	kind  kind
	inKey bool
	code  prefixCode

	same                   []int // earlier columns
	ranges                 []numberRange
	values                 []string // sorted
	firstRange, firstValue int
	symbols                symbolTable
}

// A numberRange is the numbers of one scale whose digits are from one bound to another.
type numberRange struct {
	from, to int64
	scale    int
}

func (r numberRange) holds(n number) bool {
	return n.scale == r.scale && r.from <= n.digits && n.digits <= r.to
}

func (r numberRange) width() int { return bits.Len64(uint64(r.to - r.from)) }

// compile is given the places of the stored columns before this one.
func (c *column) compile(spec columnSpec, k kind, earlier map[string]int) error {
	if err := spec.checkSizes(); err != nil {
		return err
	}
	c.kind = k
	w := spec.Weights
	weights := []int{wayNull: w.Null, wayRaw: w.Raw, wayText: w.Text, wayNumber: w.Number, wayUUID: w.UUID}

	names, weights := sortedKeys(spec.Same, weights)
	for _, name := range names {
		i, found := earlier[name]
		if !found {
			return fmt.Errorf(`"same" has %q, which is not an earlier column outside the key. Remove it`, name)
		}
		c.same = append(c.same, i)
	}
	c.firstRange = len(weights)
	for _, r := range spec.Ranges {
		compiled, err := r.compile(k)
		if err != nil {
			return err
		}
		c.ranges, weights = append(c.ranges, compiled), append(weights, r.Weight)
	}
	c.firstValue = len(weights)
	c.values, weights = sortedKeys(spec.Values, weights)

	symbols, symbolWeights := sortedKeys(spec.Symbols, []int{symbolEnd: w.End, symbolCharacter: w.Character})
	for _, symbol := range symbols {
		if symbol == "" || len(symbol) > maxSymbolBytes {
			return fmt.Errorf(`"symbols" has %.80q. Give each from 1 to %d bytes`, symbol, maxSymbolBytes)
		}
	}
	for _, list := range [][]int{weights, symbolWeights} {
		for i, weight := range list {
			if weight < 0 || weight > maxWeight {
				return fmt.Errorf("a weight is %d. Give one from 1 to %d", weight, maxWeight)
			}
			list[i] = max(weight, 1)
		}
	}
	c.code = newPrefixCode(weights)
	c.symbols = newSymbolTable(symbols, symbolWeights)
	return nil
}

// sortedKeys also appends the keys' weights, in the same order.
func sortedKeys(weighted map[string]int, weights []int) ([]string, []int) {
	keys := slices.Sorted(maps.Keys(weighted))
	for _, key := range keys {
		weights = append(weights, weighted[key])
	}
	return keys, weights
}

func (spec columnSpec) checkSizes() error {
	atMost := func(limit, size int, name string) error {
		if size > limit {
			return fmt.Errorf("%q has %d entries. Keep at most %d", name, size, limit)
		}
		return nil
	}
	return cmp.Or(
		atMost(maxSame, len(spec.Same), "same"),
		atMost(maxRanges, len(spec.Ranges), "ranges"),
		atMost(maxSymbols, len(spec.Symbols), "symbols"))
}

func (r rangeSpec) compile(k kind) (numberRange, error) {
	from, fromOK := parseNumber(k, plain(r.From))
	to, toOK := parseNumber(k, plain(r.To))
	switch {
	case !fromOK || !toOK:
		return numberRange{}, fmt.Errorf("cannot read the range from %.80q to %.80q. Write both as PostgreSQL prints them, such as %q",
			r.From, r.To, appendNumber(nil, k, number{digits: 20_000}))
	case from.scale != to.scale || from.digits > to.digits:
		return numberRange{}, fmt.Errorf("the range from %q to %q is uneven or backwards. "+
			"Give both as many digits after the point, and put the lesser first", r.From, r.To)
	}
	return numberRange{from.digits, to.digits, from.scale}, nil
}
