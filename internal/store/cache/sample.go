package cache

import (
	"math/rand/v2"
	"unicode/utf8"

	"github.com/pgrank/pgrank/codec"
)

const (
	sampleRows = 20_000
	// sampleCell is how much of a long text is enough to learn its words from.
	sampleCell = 4 << 10
)

// A reservoir keeps an even sample of the rows that it is offered, and fewer if they are large.
type reservoir struct {
	rows          []codec.Row
	room          int // rows
	bytes, budget int
	offered       int
	random        *rand.Rand
}

func newReservoir(budget int) *reservoir {
	return &reservoir{room: sampleRows, budget: budget, random: rand.New(rand.NewPCG(0, 0))}
}

// offer copies the row if it keeps it.
func (r *reservoir) offer(row codec.Row) {
	r.offered++
	if len(r.rows) == r.room {
		if r.random.IntN(r.offered) >= r.room {
			return
		}
		r.dropOne()
	}
	kept := make(codec.Row, len(row))
	for i, cell := range row {
		if cell != nil {
			end := min(len(cell), sampleCell)
			for end < len(cell) && end > 0 && !utf8.RuneStart(cell[end]) {
				end--
			}
			kept[i] = append([]byte{}, cell[:end]...)
		}
	}
	r.rows, r.bytes = append(r.rows, kept), r.bytes+footprint(kept)
	for r.bytes > r.budget && len(r.rows) > 1 {
		r.dropOne()
		r.room = len(r.rows)
	}
}

func (r *reservoir) dropOne() {
	i, last := r.random.IntN(len(r.rows)), len(r.rows)-1
	r.bytes -= footprint(r.rows[i])
	r.rows[i] = r.rows[last]
	r.rows = r.rows[:last]
}

func footprint(row codec.Row) (bytes int) {
	const sliceHeader = 24
	for _, cell := range row {
		bytes += sliceHeader + cap(cell)
	}
	return bytes
}
