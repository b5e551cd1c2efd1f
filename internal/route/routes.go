package route

// Routes are how an index on a query is kept. They are stored in its layout, and the templates under
// sql/templates render them, also after an upgrade, so a later release has to go on reading these fields.
// All SQL in them is over the columns of one copy.
type Routes struct {
	Key    int    `json:"key,omitempty"`    // which of the key's columns they lead to, from 1; zero if there are none
	Equals string `json:"equals,omitempty"` // that column's operator

	Inputs  []Input  `json:"inputs,omitempty"`
	Scans   []Scan   `json:"scans,omitempty"`
	Uses    []Use    `json:"uses,omitempty"`
	Windows []Window `json:"windows,omitempty"`

	WholeClock bool `json:"whole_clock"` // the clock is used outside windows
	Recomputes bool `json:"recomputes"`  // some change, or the clock, costs the whole query
	Ambiguous  bool `json:"ambiguous"`   // the query may have several right answers
}

// An Input is the copy of one table.
type Input struct {
	Paths   []Path  `json:"paths,omitempty"` // from its changed rows to keys; none if a change costs the whole query
	Indexes []Index `json:"indexes,omitempty"`
}

// An Index is one that a copy needs besides that on its identity.
type Index struct {
	Method  string `json:"method"`
	Columns string `json:"columns"`
	// Partial is false for a B-tree on hashes alone. No look-up by identity can stray into that, and the planner
	// has statistics only for the expressions of an index with no predicate.
	Partial bool `json:"partial"`
}

// A Scan has the rows of a copy that some keys need at one place in the query.
type Scan struct {
	Number      int    `json:"number"`
	Links       []Link `json:"links"`
	Overlapping bool   `json:"overlapping"` // there are several
}

// A Link finds rows that match the keys, or else what the rows of an earlier scan give.
type Link struct {
	Step
	FromKeys bool   `json:"from_keys"`
	Nulls    bool   `json:"nulls"`  // a NULL key matches a NULL
	Hashed   bool   `json:"hashed"` // it matches what the function Hash gives for each key
	Hash     string `json:"hash,omitempty"`
	Parent   int    `json:"parent,omitempty"`
	Values   string `json:"values,omitempty"` // a name for each value that the parent gives
}

// A Use is a place where the query reads a table.
type Use struct {
	Scans []int `json:"scans,omitempty"` // that it is narrowed to; none to leave all the rows in
}

// A Path leads from what some changed rows give to keys, through the steps, of which the last comes first.
type Path struct {
	Gives string `json:"gives"`
	Steps []Step `json:"steps"`
}

// A Step finds the rows of a copy in which some values match those that it is given.
type Step struct {
	Copy    int    `json:"copy"` // the input, from 1
	Matches string `json:"matches"`
	Equals  string `json:"equals"`
	Gives   string `json:"gives,omitempty"`
}

// A Window is a condition on the clock and on the rows of one copy, as the clock goes from $1 to $2.
type Window struct {
	Copy   int    `json:"copy"`
	Before string `json:"before"`
	After  string `json:"after"`

	Bounded  bool   `json:"bounded"` // it compares the row with a bound, which goes from From to To
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"`
	Ranged   bool   `json:"ranged"` // there is a B-tree on what is Compared
	Compared string `json:"compared,omitempty"`

	Whole bool   `json:"whole"` // a row that enters or leaves costs the whole query
	Paths []Path `json:"paths,omitempty"`
}
