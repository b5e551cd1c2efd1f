package route

// Routes are how an index on a query is kept. They are stored in its layout, and the templates under
// sql/templates render them. All SQL in them is over the columns of one copy.
type Routes struct {
	Key    int    `json:"key,omitempty"`    // which of the key's columns they lead to, from 1; zero if there are none
	Equals string `json:"equals,omitempty"` // that column's operator

	Inputs  []Input  `json:"inputs,omitempty"`
	Uses    []Use    `json:"uses,omitempty"`
	Windows []Window `json:"windows,omitempty"`

	WholeClock bool `json:"whole_clock"` // the clock is used outside windows
	Recomputes bool `json:"recomputes"`  // some change, or the clock, costs the whole query
	Ambiguous  bool `json:"ambiguous"`   // the query may have several right answers
}

// An Input is the copy of one table.
type Input struct {
	Paths   []Path   `json:"paths,omitempty"`   // from its changed rows to keys; none if a change costs the whole query
	Indexes []string `json:"indexes,omitempty"` // the columns of each B-tree that it needs
}

// A Use is a place where the query reads a table.
type Use struct {
	Paths []Path `json:"paths,omitempty"` // from keys to the rows that they need; none to leave all the rows in
	// Matched are the columns that narrow it, which the planner is to know no more about.
	Matched []string `json:"matched,omitempty"`
}

// A Path leads from its own step through the others, of which the last comes first.
type Path struct {
	Step
	Steps []Step `json:"steps"`
	Nulls bool   `json:"nulls"` // a NULL key matches a NULL at the start
}

// A Step finds the rows of a copy that match what came before, and gives some of their values.
type Step struct {
	Copy    int    `json:"copy,omitempty"` // the input, from 1
	Matches string `json:"matches,omitempty"`
	Equals  string `json:"equals,omitempty"`
	Gives   string `json:"gives"`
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
