package monitor

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/pgrank/pgrank/internal/catalog"
)

var ofConsumer = []string{"name", "kind"}

// Counters are what one process has done. They are safe for concurrent use.
type Counters struct {
	read, written, drift, builds *prometheus.CounterVec
	batches                      prometheus.Histogram
}

// NewCounters starts from zero.
func NewCounters() *Counters {
	counter := func(name, help string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, ofConsumer)
	}
	return &Counters{
		read:    counter("pgrank_changes_read_total", "Row changes read from the stream, and rows read by polls."),
		written: counter("pgrank_changes_written_total", "Net changes left of those in the batches that were applied."),
		drift:   counter("pgrank_drift_total", "Wrong rows, groups and counts that scheduled reconciling has found."),
		builds:  counter("pgrank_builds_total", "Builds, fills and repairs that were finished."),
		batches: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "pgrank_batch_duration_seconds", Help: "Time to apply and commit changes in one transaction on the target.",
			Buckets: prometheus.ExponentialBuckets(0.001, 3, 12),
		}),
	}
}

// Changes counts a consumer's share of a batch.
func (c *Counters) Changes(of catalog.Consumer, read, written int) {
	series(c.read, of).Add(float64(read))
	series(c.written, of).Add(float64(written))
}

// Batch counts a transaction that has applied changes.
func (c *Counters) Batch(took time.Duration) { c.batches.Observe(took.Seconds()) }

// Drift counts what a check has found.
func (c *Counters) Drift(of catalog.Consumer, found int64) { series(c.drift, of).Add(float64(found)) }

// Built counts a job that has made a consumer ready.
func (c *Counters) Built(of catalog.Consumer) { series(c.builds, of).Inc() }

func (c *Counters) changesRead(of catalog.Consumer) float64 {
	var metric dto.Metric
	_ = series(c.read, of).Write(&metric) // which cannot fail for a counter
	return metric.GetCounter().GetValue()
}

func series(counters *prometheus.CounterVec, of catalog.Consumer) prometheus.Counter {
	return counters.WithLabelValues(of.Name, string(of.Kind))
}

// collect gives every consumer its series even at zero, or else an alert would miss the first increase.
func (c *Counters) collect(consumers []catalog.Consumer, metrics chan<- prometheus.Metric) {
	for _, counters := range []*prometheus.CounterVec{c.read, c.written, c.drift, c.builds} {
		for _, of := range consumers {
			series(counters, of)
		}
		counters.Collect(metrics)
	}
	c.batches.Collect(metrics)
}
