package batches

import "bytes"

// Merge returns the sum of two batches, in time linear in their size. It
// shares no memory with them.
//
// Times below frontier advance to it, and updates that then coincide are
// summed, so the result is the same as of any time from frontier on. A
// frontier of zero keeps the whole history.
func Merge(a, b *Batch, frontier Time) *Batch {
	m := merger{
		out:      newWriter(len(a.keys.data)+len(b.keys.data), len(a.values.data)+len(b.values.data)),
		frontier: frontier,
	}
	m.mergeKeys(a.Cursor(), b.Cursor())
	return m.out.finish()
}

// A merger passes every pair through a writer instead of copying runs, because
// whether a pair repeats depends on what precedes it in the output.
type merger struct {
	out      *writer
	frontier Time
}

func (m *merger) mergeKeys(a, b *Cursor) {
	for a.HasKey() && b.HasKey() {
		switch order := bytes.Compare(a.Key(), b.Key()); {
		case order < 0:
			m.copyKey(a)
		case order > 0:
			m.copyKey(b)
		default:
			m.mergeValues(a, b)
			m.out.endKey(a.Key())
			a.StepKey()
			b.StepKey()
		}
	}
	for a.HasKey() {
		m.copyKey(a)
	}
	for b.HasKey() {
		m.copyKey(b)
	}
}

func (m *merger) mergeValues(a, b *Cursor) {
	for a.HasValue() && b.HasValue() {
		switch order := bytes.Compare(a.Value(), b.Value()); {
		case order < 0:
			m.copyValue(a)
		case order > 0:
			m.copyValue(b)
		default:
			m.mergePairs(a.pairs(), b.pairs())
			m.out.endValue(a.Value())
			a.StepValue()
			b.StepValue()
		}
	}
	m.copyValues(a)
	m.copyValues(b)
}

func (m *merger) mergePairs(a, b []pair) {
	for len(a) > 0 && len(b) > 0 {
		if b[0].time < a[0].time {
			a, b = b, a
		}
		m.copyPairs(a[:1])
		a = a[1:]
	}
	m.copyPairs(a)
	m.copyPairs(b)
}

func (m *merger) copyKey(c *Cursor) {
	m.copyValues(c)
	m.out.endKey(c.Key())
	c.StepKey()
}

func (m *merger) copyValues(c *Cursor) {
	for c.HasValue() {
		m.copyValue(c)
	}
}

func (m *merger) copyValue(c *Cursor) {
	m.copyPairs(c.pairs())
	m.out.endValue(c.Value())
	c.StepValue()
}

func (m *merger) copyPairs(pairs []pair) {
	for _, p := range pairs {
		m.out.addPair(max(p.time, m.frontier), p.diff)
	}
}
