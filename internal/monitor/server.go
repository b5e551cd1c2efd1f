package monitor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pgrank/pgrank/internal/catalog"
)

// Serve answers /metrics, /healthz and /readyz until ctx ends, and closes the listener. Other paths go to pages.
func Serve(ctx context.Context, listener net.Listener, s *Surveyor, pages http.Handler) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(s, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("GET /", pages)
	server := http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve %s: %w", listener.Addr(), err)
	}
	return nil
}

// Describe leaves the collector unchecked, since its series come and go.
func (s *Surveyor) Describe(chan<- *prometheus.Desc) {}

// Collect takes a survey, and sends its gauges and the counters.
func (s *Surveyor) Collect(metrics chan<- prometheus.Metric) {
	survey, err := s.Survey()
	if metrics <- gauge(up, oneIf(err == nil)); err == nil {
		survey.gauges(metrics)
	}
	s.counters.collect(survey.Consumers, metrics)
}

// ready gives no server's message, since that can quote a row, and anybody may ask.
func (s *Surveyor) ready(w http.ResponseWriter, _ *http.Request) {
	var reasons []string
	survey, err := s.Survey()
	switch {
	case err != nil:
		reasons = append(reasons, "the source or the target does not answer")
	case survey.CutOff():
		reasons = append(reasons, "the slot is lost, or has skipped changes")
	case survey.Slot != nil && !survey.Slot.Active:
		reasons = append(reasons, "no daemon is reading the slot")
	}
	for _, c := range survey.Consumers {
		if c.State != catalog.Ready {
			reasons = append(reasons, fmt.Sprintf("%s is %s", c, c.State))
		}
	}
	code := http.StatusServiceUnavailable
	if len(reasons) == 0 {
		code, reasons = http.StatusOK, []string{"ok"}
	}
	for _, c := range survey.Consumers {
		if reason := survey.WaitingFor[c.Name]; reason != "" {
			reasons = append(reasons, fmt.Sprintf("%s waits for %s", c, reason))
		}
	}
	http.Error(w, strings.Join(reasons, "\n"), code) // which writes plain text under any code
}
