package codec

// format changes when a pattern or a value would be read differently.
const format = 1

// The limits on a pattern, which docs/packed-rows.md repeats.
const (
	maxPatternBytes = 8 << 20
	maxVersion      = 1<<31 - 1
	maxColumns      = 1600 // as in PostgreSQL
	maxNesting      = 32   // of types
	maxWeight       = 1_000_000

	// In one column.
	maxValues      = 65_536
	maxRanges      = 256
	maxSame        = 16
	maxSymbols     = 4096
	maxSymbolBytes = 64
)

// A document is a pattern as JSON.
type document struct {
	Format  int                 `json:"format"`
	Version int                 `json:"version,omitempty"`
	Key     []string            `json:"key,omitempty"`
	Types   map[string]typeSpec `json:"types,omitempty"`
	Columns []columnSpec        `json:"columns"`
}

// A typeSpec defines a type whose name alone does not tell its JSON.
type typeSpec struct {
	Kind      string      `json:"kind"`
	Element   string      `json:"element,omitempty"`
	Delimiter string      `json:"delimiter,omitempty"`
	Fields    []fieldSpec `json:"fields,omitempty"`
}

type fieldSpec struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// A columnSpec gives a weight to each way of writing a cell. The heavier a way, the shorter its code.
type columnSpec struct {
	Name    string         `json:"name"`
	Type    string         `json:"type"`
	Weights weightsSpec    `json:"weights,omitzero"`
	Same    map[string]int `json:"same,omitempty"` // by the name of an earlier column
	Ranges  []rangeSpec    `json:"ranges,omitempty"`
	Values  map[string]int `json:"values,omitempty"`
	Symbols map[string]int `json:"symbols,omitempty"`
}

// A weightsSpec is for the choices that every column has. As everywhere, zero counts as one.
type weightsSpec struct {
	Null      int `json:"null,omitempty"`
	Raw       int `json:"raw,omitempty"`
	Text      int `json:"text,omitempty"`
	Number    int `json:"number,omitempty"`
	UUID      int `json:"uuid,omitempty"`
	End       int `json:"end,omitempty"`
	Character int `json:"character,omitempty"`
}

type rangeSpec struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Weight int    `json:"weight"`
}
