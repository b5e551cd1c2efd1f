package stream

import (
	"maps"
	"sync"

	"github.com/pgrank/pgrank/logical"
)

// Positions are those that the main slot must not pass: one for each consumer that is ready, whether or not
// the main stream feeds it now, and one for each that is about to be. It is safe for concurrent use.
type Positions struct {
	mu    sync.Mutex
	byID  map[string]logical.LSN
	moved chan struct{}
}

func newPositions() *Positions {
	return &Positions{byID: make(map[string]logical.LSN), moved: make(chan struct{}, 1)}
}

func (p *Positions) store(id string, position logical.LSN) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.byID[id] = position
	notify(p.moved)
}

// Retain forgets the consumers that keep does not pick.
func (p *Positions) Retain(keep func(id string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.byID, func(id string, _ logical.LSN) bool { return !keep(id) })
}

// earliest returns forever if there are none.
func (p *Positions) earliest() logical.LSN {
	p.mu.Lock()
	defer p.mu.Unlock()
	earliest := forever
	for _, position := range p.byID {
		earliest = min(earliest, position)
	}
	return earliest
}
