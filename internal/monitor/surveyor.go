package monitor

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/pgrank/pgrank/internal/database"
)

// surveyTimeout is well within the ten seconds that Prometheus waits for a scrape.
const surveyTimeout = 5 * time.Second

// A Surveyor takes one survey at a time, however many ask, and remembers the recent ones.
type Surveyor struct {
	ctx       context.Context
	addresses database.Addresses
	counters  *Counters
	calls     singleflight.Group
	history   history
}

// NewSurveyor returns one whose surveys fail once ctx has ended.
func NewSurveyor(ctx context.Context, addresses database.Addresses, counters *Counters) *Surveyor {
	return &Surveyor{ctx: ctx, addresses: addresses, counters: counters}
}

// Survey takes one, or joins the one that is being taken.
func (s *Surveyor) Survey() (Survey, error) {
	survey, err, _ := s.calls.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(s.ctx, surveyTimeout)
		defer cancel()
		conns, err := s.addresses.Connect(ctx)
		if err != nil {
			return Survey{}, err
		}
		defer conns.Close()
		survey, err := Take(ctx, conns)
		if err == nil {
			s.history.record(time.Now(), survey, s.counters)
		}
		return survey, err
	})
	return survey.(Survey), err
}

// History returns the samples of one consumer, oldest first.
func (s *Surveyor) History(name string) []Sample { return s.history.of(name) }
