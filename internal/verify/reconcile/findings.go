package reconcile

// samplesOfAKind is how many keys are kept to be shown.
const samplesOfAKind = 5

// Findings are what a pass has found wrong. The rows of a grouped index and its groups both count.
type Findings struct {
	Compared  int64    `json:"compared"` // source rows
	Missing   int64    `json:"missing"`
	Extra     int64    `json:"extra"`
	Changed   int64    `json:"changed"`
	BadCounts int64    `json:"bad_counts"` // nodes of the tree
	Samples   []Sample `json:"samples"`
	// MissingBTrees names those that the side tables should have. Rows cannot be compared without them.
	MissingBTrees []string `json:"missing_btrees,omitempty"`
}

// A Sample is the key of a row or a group that is wrong.
type Sample struct {
	Kind    Kind      `json:"kind"`
	Of      string    `json:"of"`              // row or group
	Table   string    `json:"table,omitempty"` // of a row of a query's input
	Columns []string  `json:"columns"`
	Key     []*string `json:"key"` // nil is NULL
}

// Drift returns the number of things that are wrong.
func (f Findings) Drift() int64 {
	return f.Missing + f.Extra + f.Changed + f.BadCounts + int64(len(f.MissingBTrees))
}

func (f *Findings) add(s Sample) {
	count := &f.Changed
	switch s.Kind {
	case Missing:
		count = &f.Missing
	case Extra:
		count = &f.Extra
	}
	if *count++; *count <= samplesOfAKind {
		f.Samples = append(f.Samples, s)
	}
}
