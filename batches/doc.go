// Package batches folds committed changes into their net effect. It does no
// I/O and knows nothing of PostgreSQL.
//
// # Batches
//
// A [Batch] is an immutable set of (key, value, time, diff) updates, sorted
// in that order, in which no (key, value, time) appears twice and no diff is
// zero. A [Builder] makes one in O(n log n), [Merge] joins two in O(n), and a
// [Cursor] finds a key in O(log n). Merging can advance old times to a
// frontier, whereupon updates that undo each other vanish.
//
// A batch is three levels in flat, pointer-free slices: keys, each key's
// values, and each value's (time, diff) pairs. A level holds the upper offset
// of each of its runs in the next. No value is without updates, so an empty
// run is free to mean something else: a value whose only pair equals the last
// pair stored writes none, and a reader takes the run [n, n) for [n-1, n).
// Regular runs of offsets are stored as a stride and a length. A snapshot, in
// which every update has the same time and diff, thus costs little more than
// its keys and values.
//
// Offsets have 32 bits. A batch holds less than 4 GiB of keys and less than
// 4 GiB of values, and making a larger one panics.
//
// # Row changes
//
// A [Folder] turns a table's inserts, updates and deletes into updates of a
// batch, and [Changes] reads back one change for each key that was written.
// The memory that this takes grows with the number of those keys, not with
// the number of changes, and no copy of the table is needed.
package batches
