package codec

import (
	"hash/crc32"
	"maps"
)

const (
	// These bound the time that training takes, for a column and for a wide table.
	corpusBytes     = 128 << 10
	corpusForBudget = 8       // bytes of corpus for each byte that the symbols may take
	excerptBytes    = 2 << 10 // of one value

	symbolRounds   = 8 // each can double a symbol's length
	trainedSymbols = 2048
	joinsInRound   = trainedSymbols / 8
	// joinGain is the bits of the corpus that a longer symbol must save.
	joinGain = 16
)

// trainSymbols starts from single characters. Each round writes the corpus, keeps the symbols that
// were used, and joins neighbours that occurred together more often than chance would have it.
func (spec *columnSpec) trainSymbols(corpus []string, budget int) {
	corpus = excerpts(corpus, min(corpusBytes, corpusForBudget*budget))
	spec.Weights.End = len(corpus)
	characters := spec.countUses(corpus).single
	spec.keepSymbols(characters, characters, budget)
	for range symbolRounds {
		u := spec.countUses(corpus)
		maps.Copy(u.single, u.joins())
		spec.keepSymbols(u.single, characters, budget)
	}
	// New symbols take uses from their parts, so the last weights are counted with none added.
	for range 2 {
		spec.keepSymbols(spec.countUses(corpus).single, characters, budget)
	}
}

// keepSymbols takes the commonest pieces that fit a budget. A character that the corpus has only
// once is left to stand for those that it lacks.
func (spec *columnSpec) keepSymbols(uses, characters map[string]int, budget int) {
	// Longer symbols may have taken all of a character's uses here, and will not in other rows.
	for character, count := range characters {
		if count > 1 {
			uses[character] = max(uses[character], 2)
		}
	}
	spec.Symbols, spec.Weights.Character = map[string]int{}, 0
	for _, piece := range byCount(uses) {
		budget -= entrySize(piece)
		if uses[piece] > 1 && budget >= 0 && len(spec.Symbols) < trainedSymbols {
			spec.Symbols[piece] = uses[piece]
		} else if characters[piece] > 0 {
			spec.Weights.Character += uses[piece]
		}
	}
}

// excerpts cuts a corpus down to room bytes, favouring no part of its order.
func excerpts(corpus []string, room int) (kept []string) {
	shuffled := make(map[string]int, len(corpus))
	for _, text := range corpus {
		text = prefixOf(text, excerptBytes)
		shuffled[text] = int(crc32.ChecksumIEEE([]byte(text)) >> 1)
	}
	for _, text := range byCount(shuffled) {
		if room -= len(text) + 1; room < 0 {
			break
		}
		kept = append(kept, text)
	}
	return kept
}

// A usage counts the pieces that a corpus is written in: symbols, and the characters that they miss.
type usage struct {
	single map[string]int
	joined map[string]pair // by the text of two neighbours
	total  int
}

type pair struct{ count, firstSize int }

func (spec *columnSpec) countUses(corpus []string) usage {
	table := newSymbolTable(sortedKeys(spec.Symbols, []int{symbolEnd: spec.Weights.End, symbolCharacter: max(1, spec.Weights.Character)}))
	u := usage{single: map[string]int{}, joined: map[string]pair{}}
	for _, text := range corpus {
		previous, at := 0, 0
		for _, piece := range table.pieces(text) {
			u.single[piece]++
			u.total++
			if both := text[previous : at+len(piece)]; at > 0 && len(both) <= maxSymbolBytes {
				u.joined[both] = pair{u.joined[both].count + 1, at - previous}
			}
			previous, at = at, at+len(piece)
		}
	}
	return u
}

// joins returns the pairs that are most worth a symbol, with their counts.
func (u usage) joins() map[string]int {
	gains := map[string]float64{}
	for both, p := range u.joined {
		if p.count < 3 {
			continue
		}
		apart := surprise(u.single[both[:p.firstSize]], u.total) + surprise(u.single[both[p.firstSize:]], u.total)
		if gain := float64(p.count) * (apart - surprise(p.count, u.total)); gain > joinGain {
			gains[both] = gain
		}
	}
	best, counts := byCount(gains), map[string]int{}
	for _, both := range best[:min(len(best), joinsInRound)] {
		counts[both] = u.joined[both].count + u.single[both]
	}
	return counts
}
