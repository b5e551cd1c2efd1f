package batches

import (
	"cmp"
	"unsafe"
)

// The open part of a Folder is sealed once it exceeds both defaultMinSeal bytes
// and sealRatio times the sealed part. Tying it to the sealed part makes the
// cost of merging constant for each change.
const (
	defaultMinSeal = 1 << 20
	sealRatio      = 2
)

// A Folder reduces the changes of one table to their net effect.
//
// The changes must be a possible history of a table with a unique key: Insert
// only of an absent key, Update and Delete only of a present one, rows all of
// one width, and times that never decrease. Keys are compared by their bytes,
// and have at least one cell. Only the row of an Update may have Carried cells.
//
// A Folder copies what it is given. The zero value is ready to use. It is not
// safe for concurrent use.
type Folder struct {
	// Older changes are compacted in sealed, and newer ones are in open, whose
	// stored side is relative to the table as sealed leaves it.
	sealed    Batch
	open      indexedBuilder
	now       Time // of the latest change
	truncated bool
	minSeal   int // zero means defaultMinSeal

	// Scratch space.
	key, origin, value []byte
	cells              []Cell
}

// Insert adds row under key.
func (f *Folder) Insert(t Time, key, row []Cell) {
	f.now = t
	f.value = version{cells: row}.append(f.value[:0])
	f.add(key, f.value)
	f.sealIfLarge()
}

// Update replaces the row under oldKey with row, under newKey. A Carried cell
// keeps the value that its column had.
func (f *Folder) Update(t Time, oldKey, newKey, row []Cell) {
	f.now = t
	f.value = f.successor(oldKey, row).append(f.value[:0])
	clear(f.cells) // They point into buffers that are not the scratch space's to keep alive.
	f.retract(oldKey)
	f.add(newKey, f.value)
	f.sealIfLarge()
}

// Delete removes the row under key.
func (f *Folder) Delete(t Time, key []Cell) {
	f.now = t
	f.retract(key)
	f.sealIfLarge()
}

// Truncate removes every row, and so drops the changes folded so far.
func (f *Folder) Truncate() {
	*f = Folder{truncated: true, minSeal: f.minSeal}
}

// Size returns, in constant time, the number of bytes that the folder holds.
// It is zero exactly when nothing has been folded since the last Take, even if
// all that was has cancelled.
func (f *Folder) Size() int {
	n := f.sealed.Size() + f.open.footprint() +
		sizeOf(f.key) + sizeOf(f.origin) + sizeOf(f.value) + sizeOf(f.cells)
	if n == 0 && !f.truncated {
		return 0
	}
	return n + int(unsafe.Sizeof(*f))
}

// Take returns the net effect of the changes since the last Take, and releases
// the folder's memory. Later changes are relative to the table as these leave it.
func (f *Folder) Take() *Changes {
	f.seal()
	changes := newChanges(f.sealed, f.truncated)
	*f = Folder{minSeal: f.minSeal}
	return changes
}

// successor returns the version that results from writing row over the row
// under key. It may borrow row and f.cells.
func (f *Folder) successor(key, row []Cell) version {
	if !hasCarried(row) {
		return version{cells: row}
	}
	if value, ok := f.liveVersion(key); ok {
		v := parseVersion(&f.cells, value)
		v.overwrite(row)
		return v
	}
	f.origin = AppendCells(f.origin[:0], key)
	return version{origin: f.origin, cells: row}
}

// liveVersion returns the version under a present key, unless that is still
// the stored row.
func (f *Folder) liveVersion(key []Cell) (value []byte, ok bool) {
	f.key = appendKey(f.key[:0], sideNew, key)
	if value, ok := f.open.latest(f.key); ok {
		return value, true
	}
	if c := f.sealed.Cursor(); c.SeekKey(f.key) {
		return c.Value(), true
	}
	return nil, false
}

func (f *Folder) add(key []Cell, value []byte) {
	f.key = appendKey(f.key[:0], sideNew, key)
	f.open.addIndexed(f.key, value, f.now, +1)
}

// retract does not look in the sealed part: rebase does that for all keys at
// once and in order, which is far cheaper than a search for each.
func (f *Folder) retract(key []Cell) {
	f.key = appendKey(f.key[:0], sideNew, key)
	if value, ok := f.open.latest(f.key); ok {
		f.open.addIndexed(f.key, value, f.now, -1)
		return
	}
	f.key[0] = sideStored
	f.open.Add(f.key, nil, f.now, -1)
}

func (f *Folder) sealIfLarge() {
	if n := f.open.Size(); n > cmp.Or(f.minSeal, defaultMinSeal) && n > sealRatio*f.sealed.Size() {
		f.seal()
	}
}

func (f *Folder) seal() {
	f.sealed = *Merge(&f.sealed, f.rebase(f.open.Build()), f.now)
}

// rebase makes later, which follows the sealed part, relative to the table
// before it. Where the sealed part wrote a row, that version is what later's
// stored side retracts.
func (f *Folder) rebase(later *Batch) *Batch {
	corrections := &f.open.Builder // empty, and has its buffers already
	earlier := f.sealed.Cursor()
	for c := later.Cursor(); c.HasKey() && c.Key()[0] == sideStored; c.StepKey() {
		f.key = append(append(f.key[:0], sideNew), c.Key()[1:]...)
		if earlier.SeekKey(f.key) {
			corrections.Add(c.Key(), nil, f.now, +1)
			corrections.Add(f.key, earlier.Value(), f.now, -1)
		}
	}
	if corrections.Size() == 0 {
		return later
	}
	return Merge(later, corrections.Build(), f.now)
}
