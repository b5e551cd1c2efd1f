package main

import (
	"log/slog"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/cli/printable"
	"github.com/pgrank/pgrank/internal/monitor"
)

// barMeter draws a progress bar on the terminal.
func barMeter(of catalog.Consumer, rows int64) monitor.Meter {
	return bar{progressbar.NewOptions64(rows,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(printable.Line(of.Name)),
		progressbar.OptionShowCount(),
		progressbar.OptionShowIts(),
		progressbar.OptionSetItsString("rows"),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())}
}

type bar struct{ *progressbar.ProgressBar }

// Add keeps the bar from reaching its end, as its total is only an estimate.
func (b bar) Add(rows int) error {
	if state := b.State(); state.Max > 0 && state.CurrentNum+int64(rows) >= state.Max {
		b.ChangeMax64(state.CurrentNum + int64(rows) + 1)
	}
	return b.ProgressBar.Add(rows)
}

// logMeter logs a line every so often.
func logMeter(log *slog.Logger) func(catalog.Consumer, int64) monitor.Meter {
	return func(of catalog.Consumer, rows int64) monitor.Meter {
		return &progressLog{log: log.With(string(of.Kind), of.Name, "estimate", rows), logged: time.Now()}
	}
}

type progressLog struct {
	log    *slog.Logger
	rows   int
	logged time.Time
}

func (p *progressLog) Add(rows int) error {
	if p.rows += rows; time.Since(p.logged) >= 10*time.Second {
		p.log.Info("still reading the table", "rows", p.rows)
		p.logged = time.Now()
	}
	return nil
}

func (p *progressLog) Close() error { return nil }
