package monitor

import (
	"slices"
	"sync"
	"time"
)

const (
	// HistoryLength is how long a sample is kept.
	HistoryLength = 5 * time.Minute
	// sampleEvery is the least time between two samples, which bounds how many there are.
	sampleEvery = 1500 * time.Millisecond
)

// A Sample is what one survey found of one consumer.
type Sample struct {
	At         time.Time
	LagSeconds *float64 // nil if it has never been current
	Changes    float64  // all that this process had read for it by then
}

// A history is the recent surveys. It takes none itself, so a daemon that nobody looks at does no work for it.
type history struct {
	mu      sync.Mutex
	latest  time.Time
	samples map[string][]Sample // by name, oldest first
}

func (h *history) record(at time.Time, s Survey, counters *Counters) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if at.Sub(h.latest) < sampleEvery {
		return
	}
	samples := map[string][]Sample{} // a new one, which forgets the consumers that are gone
	for _, c := range s.Consumers {
		kept := slices.DeleteFunc(h.samples[c.Name], func(old Sample) bool { return at.Sub(old.At) > HistoryLength })
		samples[c.Name] = append(kept, Sample{at, s.LagSeconds(c), counters.changesRead(c)})
	}
	h.latest, h.samples = at, samples
}

func (h *history) of(name string) []Sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.samples[name])
}
