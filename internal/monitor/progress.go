package monitor

import (
	"sync"

	"github.com/pgrank/pgrank/internal/catalog"
)

// Progress knows how far this process's builds and repairs have read. Its zero value is ready, and it is
// safe for concurrent use.
type Progress struct {
	mu     sync.Mutex
	meters map[string]*watchedMeter // by the name of the consumer
}

// A Reading is how far one build has got.
type Reading struct {
	Rows     int64
	Estimate int64 // of all the rows to read, or -1 for none
}

// Watch returns a maker of the same meters, which also report to p.
func (p *Progress) Watch(newMeter NewMeter) NewMeter {
	return func(of catalog.Consumer, rows int64) Meter {
		meter := newMeter(of, rows)
		if of.State == catalog.Ready && of.Replaces == "" { // so it is only being compared with its table
			return meter
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.meters == nil {
			p.meters = map[string]*watchedMeter{}
		}
		p.meters[of.Name] = &watchedMeter{meter, p, of.Name, Reading{Estimate: rows}}
		return p.meters[of.Name]
	}
}

// Of returns the progress of an index, of its replacement or of a cache, if its tables are being read.
func (p *Progress) Of(name string) (_ Reading, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if meter := p.meters[name]; meter != nil {
		return meter.reading, true
	}
	return Reading{}, false
}

type watchedMeter struct {
	Meter
	progress *Progress
	name     string
	reading  Reading // under progress.mu
}

func (m *watchedMeter) Add(rows int) error {
	m.progress.mu.Lock()
	m.reading.Rows += int64(rows)
	m.progress.mu.Unlock()
	return m.Meter.Add(rows)
}

func (m *watchedMeter) Close() error {
	m.progress.mu.Lock()
	if m.progress.meters[m.name] == m {
		delete(m.progress.meters, m.name)
	}
	m.progress.mu.Unlock()
	return m.Meter.Close()
}
