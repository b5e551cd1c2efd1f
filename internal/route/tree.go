package route

import (
	"errors"
	"iter"
	"strconv"
	"strings"
)

// A node is one of a parse tree, as PostgreSQL prints a pg_node_tree: {KIND :field value ...}. A list is a
// node with no kind, and a word one with only its text. The methods take nil for a node with nothing in it,
// so that a field which one version of PostgreSQL lacks reads as empty.
type node struct {
	kind     string
	word     string
	names    []string // of the fields
	children []*node  // the fields' values, or a list's items
}

var errMalformed = errors.New("the parse tree of the query is malformed")

func parseTree(text string) (*node, error) {
	r := treeReader{rest: text}
	if root := r.value(r.token()); !r.short && strings.TrimSpace(r.rest) == "" {
		return root, nil
	}
	return nil, errMalformed
}

type treeReader struct {
	rest  string
	short bool // the text has ended too soon
}

// token returns a bracket, or a word with its backslashes.
func (r *treeReader) token() string {
	const spaces, brackets = " \n\t", "(){}"

	text, end := strings.TrimLeft(r.rest, spaces), 0
	for end < len(text) && strings.IndexByte(spaces+brackets, text[end]) < 0 {
		if text[end] == '\\' {
			end++
		}
		end++
	}
	end = min(max(end, 1), len(text))
	r.rest, r.short = text[end:], r.short || end == 0
	return text[:end]
}

func (r *treeReader) value(token string) *node {
	switch token {
	case "<>":
		return nil
	case "(":
		return r.list(")")
	case "{":
		n := &node{kind: r.token()}
		for name := r.token(); name != "}" && !r.short; name = r.token() {
			if name == "[" { // a constant's bytes, after their number
				n.names, n.children = append(n.names, "bytes"), append(n.children, r.list("]"))
			} else {
				n.names, n.children = append(n.names, strings.TrimPrefix(name, ":")), append(n.children, r.value(r.token()))
			}
		}
		return n
	}
	return &node{word: token}
}

func (r *treeReader) list(closing string) *node {
	n := &node{}
	for token := r.token(); token != closing && !r.short; token = r.token() {
		n.children = append(n.children, r.value(token))
	}
	return n
}

func (n *node) is(kind string) bool { return n != nil && n.kind == kind }

func (n *node) get(field string) *node {
	for name, value := range n.fields() {
		if name == field {
			return value
		}
	}
	return nil
}

func (n *node) fields() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for i := 0; n != nil && i < len(n.names) && yield(n.names[i], n.children[i]); {
			i++
		}
	}
}

func (n *node) items() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// nth counts from 1, as the tree's own references do.
func (n *node) nth(place int) *node {
	if items := n.items(); 1 <= place && place <= len(items) {
		return items[place-1]
	}
	return nil
}

func (n *node) text(field string) string {
	if value := n.get(field); value != nil {
		return value.word
	}
	return ""
}

func (n *node) flag(field string) bool { return n.text(field) == "true" }

func (n *node) number(field string) int {
	number, _ := strconv.Atoi(n.text(field)) // zero if there is none
	return number
}

func (n *node) oid(field string) oid { return oid(n.text(field)) }

// with returns a copy of the node with another value in one field.
func (n *node) with(field string, value *node) *node {
	return &node{kind: n.kind, names: append([]string{field}, n.names...), children: append([]*node{value}, n.children...)}
}

// any reports whether the node, or one at any depth below it, passes a test.
func (n *node) any(test func(*node) bool) bool {
	if n == nil {
		return false
	}
	for _, child := range n.children {
		if child.any(test) {
			return true
		}
	}
	return test(n)
}

// Values of the tree's enumerations, which are the same from PostgreSQL 14 to 18.
const (
	rteRelation = 0
	rteSubquery = 1
	rteJoin     = 2
	rteCTE      = 6

	joinInner = 0
	joinLeft  = 1
	joinRight = 3

	sublinkExists = 0
	sublinkAny    = 2
	sublinkScalar = 4
	sublinkArray  = 6

	paramExternal = 0
	paramSublink  = 2

	nullTestNotNull = 1

	minMaxGreatest = 0
)

// The second is its name in PostgreSQL 14.
func isCoalesce(n *node) bool { return n.is("COALESCEEXPR") || n.is("COALESCE") }

// The second is its name in PostgreSQL 14.
func isMinMax(n *node) bool { return n.is("MINMAXEXPR") || n.is("MINMAX") }

func isScalar(n *node) bool { return n.is("SUBLINK") && n.number("subLinkType") == sublinkScalar }

// isClock holds for the one argument of the function that has the query.
func isClock(n *node) bool { return n.is("PARAM") && n.number("paramkind") == paramExternal }

// conjuncts returns the conditions that must all be true for one to be.
func conjuncts(condition *node) []*node {
	if !condition.is("BOOLEXPR") || condition.text("boolop") != "and" {
		return []*node{condition}
	}
	var all []*node
	for _, part := range condition.get("args").items() {
		all = append(all, conjuncts(part)...)
	}
	return all
}
