package catalog

import "slices"

// PartitionColumn is the system column that an input of a partitioned table may hold, to tell which rows are whose.
const PartitionColumn = "tableoid"

// An Input is one table that a consumer follows.
type Input struct {
	Number int    // among those of a query, from 1; zero for the only table of any other consumer
	Given  string // its name in the definition, qualified and quoted
	Table  string // its last known name, likewise
	OID    uint32 // its last known one; zero after a restore

	Columns     []string // the source columns that make up a row of a batch
	Identity    []int    // which of them make up its key
	Generated   []string // the other source columns in use, which the stream leaves out
	Former      []string // the definition's names for columns that were renamed, which come first if a column takes one
	EveryColumn bool     // a column that is added later counts as one in use
	Stamp       string   // the source column that polls go by; empty if there is none
}

// A View is one that the query of an index reads, at any depth.
type View struct {
	Name string
	OID  uint32
}

// KeyColumns returns the names of the identity.
func (in Input) KeyColumns() (names []string) {
	for _, column := range in.Identity {
		names = append(names, in.Columns[column])
	}
	return names
}

// SourceColumns returns the Columns that are the table's own.
func (in Input) SourceColumns() []string {
	return slices.DeleteFunc(slices.Clone(in.Columns), func(name string) bool { return name == PartitionColumn })
}

// KnowsPartitions reports whether each stored row says which partition it is from.
func (in Input) KnowsPartitions() bool { return slices.Contains(in.Columns, PartitionColumn) }
