package route

import (
	"slices"
	"strings"
)

// A B-tree refuses a value of more than about 2,700 bytes. So a link matches the hashes of values that may be
// that long, and reaches a few rows too many if two hashes are equal.

// hash returns the function that stands in for a value that may be long, or else nothing.
func (a *analysis) hash(o origin) string { return a.Types[o.result().typ].Hash }

func (a *analysis) mayBeLong(o origin) bool { return a.hash(o) != "" }

// byHash reports whether rows are found by the hashes of those of some values that may be long.
// One operator has to compare all the values, and that of hashes is PostgreSQL's own.
func (a *analysis) byHash(values []origin) bool {
	long := count(values, a.mayBeLong)
	return long > 0 && !a.identityServes(values) && (long == len(values) || a.equals(values[0]) == "=")
}

// hashed takes SQL for each of the values that rows are found by, and returns what is compared in its place.
func (a *analysis) hashed(sql []string, values []origin) []string {
	for i, v := range values {
		if a.mayBeLong(v) && a.byHash(values) {
			sql[i] = a.hash(v) + "(" + sql[i] + ")"
		}
	}
	return sql
}

func (a *analysis) identityServes(values []origin) bool {
	return a.identifies(values) || startsWith(a.identity(values[0].scan.use), slices.Compact(texts(values)))
}

// startsWith reports whether the first columns of an index are some columns, in any order.
func startsWith(index, columns []string) bool {
	return len(index) >= len(columns) &&
		!slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(index[:len(columns)], column) })
}

// addIndexes gives each copy a B-tree for the values that routes find its rows by, unless another starts with those.
//
// A correlated subquery finds its rows by the values themselves. It gets a B-tree on those that are short, or if
// there are none a hash index. That is the last choice, since it is slow to write where many rows have one value.
func (a *analysis) addIndexes(inputs []Input, wanted [][]origin) {
	for _, values := range a.lookups {
		if a.identityServes(values) {
			continue
		} else if short := slices.DeleteFunc(slices.Clone(values), a.mayBeLong); len(short) > 0 {
			wanted = append(wanted, short)
			continue
		}
		input, index := &inputs[a.input(values[0].scan.use)-1], Index{Method: "hash", Columns: "(" + texts(values)[0] + ")", Partial: true}
		if !slices.Contains(input.Indexes, index) {
			input.Indexes = append(input.Indexes, index)
		}
	}

	slices.SortStableFunc(wanted, func(a, b []origin) int { return len(b) - len(a) })
	made := make([][][]string, len(inputs))
	for _, values := range wanted {
		n, columns := a.input(values[0].scan.use)-1, slices.Compact(a.hashed(texts(values), values))
		if !a.identityServes(values) && !slices.ContainsFunc(made[n], func(index []string) bool { return startsWith(index, columns) }) {
			made[n] = append(made[n], columns)
			inputs[n].Indexes = append(inputs[n].Indexes, Index{
				Method: "btree", Columns: "(" + strings.Join(columns, "), (") + ")", Partial: count(values, a.mayBeLong) < len(values),
			})
		}
	}
}
