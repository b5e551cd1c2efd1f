package monitor

import (
	"math"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pgrank/pgrank/internal/catalog"
)

var (
	up         = prometheus.NewDesc("pgrank_up", "1 if the source and the target answered this scrape.", nil, nil)
	state      = prometheus.NewDesc("pgrank_state", "1 for the state that an index or a cache is in, and 0 for the others.", []string{"name", "kind", "state"}, nil)
	lagBytes   = prometheus.NewDesc("pgrank_lag_bytes", "WAL written past the position of a streamed index or cache.", ofConsumer, nil)
	lagSeconds = prometheus.NewDesc("pgrank_lag_seconds", "Time since an index or a cache is known to have been current.", ofConsumer, nil)
	retained   = prometheus.NewDesc("pgrank_retained_wal_bytes", "WAL that the slot keeps on the source.", nil, nil)
	walLimit   = prometheus.NewDesc("pgrank_retained_wal_limit_bytes", "WAL that the slot may keep before the source invalidates it, or +Inf.", nil, nil)
)

// gauges turns a survey into metrics.
func (s Survey) gauges(metrics chan<- prometheus.Metric) {
	if s.Slot != nil {
		metrics <- gauge(retained, float64(s.Slot.RetainedBytes))
		limit := math.Inf(1)
		if s.walLimit >= 0 {
			limit = float64(s.walLimit)
		}
		metrics <- gauge(walLimit, limit)
	}
	for _, c := range s.Consumers {
		for _, possible := range []catalog.State{catalog.Pending, catalog.Building, catalog.Ready, catalog.Stale, catalog.Failed} {
			metrics <- gauge(state, oneIf(c.State == possible), c.Name, string(c.Kind), string(possible))
		}
		if lag := s.LagBytes(c); lag != nil {
			metrics <- gauge(lagBytes, float64(*lag), c.Name, string(c.Kind))
		}
		if lag := s.LagSeconds(c); lag != nil {
			metrics <- gauge(lagSeconds, *lag, c.Name, string(c.Kind))
		}
	}
}

func gauge(of *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(of, prometheus.GaugeValue, value, labels...)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
