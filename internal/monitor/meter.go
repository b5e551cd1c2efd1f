package monitor

import "github.com/pgrank/pgrank/internal/catalog"

// A Meter shows the progress of a build, a repair or a check. A meter's errors are no reason to stop those.
type Meter interface {
	Add(rows int) error
	Close() error
}

// NewMeter makes a meter, given an estimate of the rows to read, or -1 for none.
type NewMeter func(of catalog.Consumer, rows int64) Meter
