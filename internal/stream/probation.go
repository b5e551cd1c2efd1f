package stream

import "time"

// A probation keeps a slow consumer in a lane of its own until it has been quick for a while. The while
// doubles for one that is slow again soon, since each time costs the others a second.
type probation struct {
	length time.Duration
	until  time.Time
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
	p.until = now.Add(p.length)
}

func (m *Main) putOnProbation(c *consumer) {
	m.Log.Info("it is slow, and goes on in a lane of its own", string(c.claim.Kind), c.claim.Name)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.slow[c.claim.ID] == nil {
		m.slow[c.claim.ID] = new(probation)
	}
	m.slow[c.claim.ID].renew(time.Now())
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
		p.until = time.Now()
	}
}

func (m *Main) onProbation(c *consumer) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.slow[c.claim.ID]
	return p != nil && time.Now().Before(p.until)
}
