package stream

import "time"

// A probation keeps a slow consumer in a lane of its own until it has been quick for a while. The while
// doubles for one that is slow again soon, since each time costs the others a second.
type probation struct {
	length time.Duration
	until  time.Time
	// The while begins only once the consumer has committed alone. Or else, on a busy server, the consumers could take
	// turns to undo a long transaction, each back in company before any had stored a thing.
	unproven bool
}

const (
	shortestProbation = 2 * time.Second
	longestProbation  = 5 * time.Minute
)

// renew starts the probation afresh.
func (p *probation) renew(now time.Time) {
	if now.Sub(p.until) > longestProbation {
		p.length = 0
	}
	p.length = min(max(2*p.length, shortestProbation), longestProbation)
	p.until, p.unproven = now.Add(p.length), true
}

func (p *probation) committed(now time.Time) {
	if p.unproven {
		p.until, p.unproven = now.Add(p.length), false
	}
}

func (p *probation) lasts(now time.Time) bool { return p.unproven || now.Before(p.until) }

func (m *Main) putOnProbation(c *consumer) {
	m.Log.Info("it is slow, and goes on in a lane of its own", string(c.claim.Kind), c.claim.Name)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.slow[c.claim.ID] == nil {
		m.slow[c.claim.ID] = new(probation)
	}
	m.slow[c.claim.ID].renew(time.Now())
}

// noteProgress follows a transaction of a consumer that has got past its first batch, which is often empty.
func (m *Main) noteProgress(c *consumer) {
	m.progressed.Store(true)
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.slow[c.claim.ID]; p != nil {
		p.committed(time.Now())
	}
}

// extendProbation follows a slow transaction of a consumer that is alone in its lane.
func (m *Main) extendProbation(c *consumer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.slow[c.claim.ID] == nil {
		m.slow[c.claim.ID] = &probation{length: shortestProbation}
	}
	m.slow[c.claim.ID].until = time.Now().Add(m.slow[c.claim.ID].length)
}

// endProbation keeps its length, for the next time.
func (m *Main) endProbation(c *consumer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.slow[c.claim.ID]; p != nil {
		p.until, p.unproven = time.Now(), false
	}
}

func (m *Main) onProbation(c *consumer) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.slow[c.claim.ID]
	return p != nil && p.lasts(time.Now())
}
