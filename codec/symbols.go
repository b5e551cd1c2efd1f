package codec

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// The choices of a symbol table. The symbols follow.
const (
	symbolEnd       = iota
	symbolCharacter // one that no symbol covers
	firstSymbol
)

// codePointWidths are selected by the classBits that precede a code point.
var codePointWidths = [1 << classBits]int{7, 11, 16, 21}

const (
	classBits  = 2
	paddedSize = 16
)

// A symbolTable writes valid UTF-8 as a run of frequent strings.
type symbolTable struct {
	code    prefixCode
	symbols []string           // sorted
	padded  [][paddedSize]byte // the start of each, since a copy of fixed size needs no call

	// The symbols as a trie, whose root is node zero.
	nodes  []trieNode
	labels []byte // by node, the byte that leads to it
}

type trieNode struct {
	first, end int32 // its children
	choice     int32 // of the symbol that ends here, or zero
}

// newSymbolTable takes a weight for each choice.
func newSymbolTable(symbols []string, weights []int) symbolTable {
	t := symbolTable{code: newPrefixCode(weights), symbols: symbols, labels: []byte{0}}
	t.padded = make([][paddedSize]byte, len(symbols))
	for i, symbol := range symbols {
		copy(t.padded[i][:], symbol)
	}
	// A node stands for a run of the symbols that share their first depth bytes.
	type run struct{ from, to, depth int }
	for queue := []run{{to: len(symbols)}}; len(queue) > 0; queue = queue[1:] {
		r, node := queue[0], trieNode{first: int32(len(t.labels))}
		for i := r.from; i < r.to; i++ {
			switch {
			case len(symbols[i]) == r.depth:
				node.choice = int32(firstSymbol + i)
			case len(t.labels) > int(node.first) && t.labels[len(t.labels)-1] == symbols[i][r.depth]:
				queue[len(queue)-1].to++
			default:
				t.labels, queue = append(t.labels, symbols[i][r.depth]), append(queue, run{i, i + 1, r.depth + 1})
			}
		}
		node.end = int32(len(t.labels))
		t.nodes = append(t.nodes, node)
	}
	return t
}

// splitWindow is how many bytes are split at a time, which bounds the memory that a long text takes.
const splitWindow = 512

// A split starts the cheapest way of writing the rest of a window.
type split struct {
	bits         int32 // of all the rest
	choice, size int16
}

// pieces yields the choices that write text in the fewest bits, each with the text that it covers.
func (t *symbolTable) pieces(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var splits [splitWindow + 1]split
		for text != "" {
			window := prefixOf(text, splitWindow)
			text, splits[len(window)] = text[len(window):], split{}
			for at := len(window) - 1; at >= 0; at-- {
				if utf8.RuneStart(window[at]) {
					splits[at] = t.cheapest(window[at:], splits[at:])
				}
			}
			for at := 0; at < len(window); at += int(splits[at].size) {
				if !yield(int(splits[at].choice), window[at:][:splits[at].size]) {
					return
				}
			}
		}
	}
}

// cheapest is given the splits for each later character of text.
func (t *symbolTable) cheapest(text string, later []split) split {
	character, size := utf8.DecodeRuneInString(text)
	width := t.code.words[symbolCharacter].width + classBits + codePointWidths[classOf(character)]
	best := split{int32(width) + later[size].bits, symbolCharacter, int16(size)}
	node := t.nodes[0]
	for i := range len(text) {
		child := bytes.IndexByte(t.labels[node.first:node.end], text[i])
		if child < 0 {
			break
		}
		if node = t.nodes[int(node.first)+child]; node.choice == 0 {
			continue
		}
		if total := int32(t.code.words[node.choice].width) + later[i+1].bits; total <= best.bits {
			best = split{total, int16(node.choice), int16(i + 1)}
		}
	}
	return best
}

// prefixOf returns as many whole characters as fit in size bytes.
func prefixOf(text string, size int) string {
	for size < len(text) && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:min(size, len(text))]
}

func classOf(character rune) (class int) {
	for bits.Len32(uint32(character)) > codePointWidths[class] {
		class++
	}
	return class
}

func (t *symbolTable) write(w *bitWriter, text string) {
	for choice, piece := range t.pieces(text) {
		t.code.write(w, choice)
		if choice == symbolCharacter {
			character, _ := utf8.DecodeRuneInString(piece)
			class := classOf(character)
			w.write(uint64(class), classBits)
			w.write(uint64(character), codePointWidths[class])
		}
	}
	t.code.write(w, symbolEnd)
}

func (t *symbolTable) read(dst []byte, r *bitReader) (_ []byte, ok bool) {
	for r.left() > 0 {
		switch choice := t.code.read(r); choice {
		case symbolEnd:
			return dst, true
		case symbolCharacter:
			character := rune(r.read(codePointWidths[r.read(classBits)]))
			if !utf8.ValidRune(character) {
				return dst, false
			}
			dst = utf8.AppendRune(dst, character)
		default:
			if symbol := t.symbols[choice-firstSymbol]; len(symbol) > paddedSize {
				dst = append(dst, symbol...)
			} else {
				end := len(dst) + len(symbol)
				dst = slices.Grow(dst, paddedSize)[:end]
				*(*[paddedSize]byte)(dst[end-len(symbol):][:paddedSize]) = t.padded[choice-firstSymbol]
			}
		}
	}
	return dst, false
}
