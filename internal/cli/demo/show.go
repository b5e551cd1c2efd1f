package demo

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	redrawEvery = 250 * time.Millisecond
	plainFrames = 3

	cursorUp  = "\x1b[%dA"
	clearLine = "\r\x1b[K"
	wrapOff   = "\x1b[?7l"
	wrapOn    = "\x1b[?7h"
)

// show draws frames until stop is closed, and a last one then.
func (d demo) show(ctx context.Context, conn *pgx.Conn, g *game, stop <-chan struct{}) error {
	every := redrawEvery
	if !d.Terminal {
		// The extra time keeps the last tick from coming just before the end.
		every += d.duration() / plainFrames
	}
	s := screen{out: d.Out, terminal: d.Terminal}
	var previous frame
	began, ticks := time.Now(), time.Tick(every)
	for last := false; !last; {
		select {
		case <-ticks:
		case <-stop:
			last = true
		case <-ctx.Done():
			return ctx.Err()
		}
		f, err := readFrame(ctx, conn)
		if err != nil {
			return err
		}
		f.updates, f.elapsed = g.updates.Load(), time.Since(began)
		footer := ""
		if d.Terminal && !last {
			footer = "Press Ctrl-C to check every rank and finish."
		}
		s.draw(append(f.lines(previous), footer))
		previous = f
	}
	return nil
}

// A screen draws each frame over the last on a terminal, and after it elsewhere.
type screen struct {
	out      io.Writer
	terminal bool
	height   int // of the last frame
}

func (s *screen) draw(lines []string) {
	if !s.terminal {
		fmt.Fprintln(s.out, strings.Join(lines, "\n"))
		return
	}
	// One write, so that nothing flickers. A wrapped line would spoil the count of lines.
	var b strings.Builder
	b.WriteString(wrapOff)
	if s.height > 0 {
		fmt.Fprintf(&b, cursorUp, s.height)
	}
	for _, line := range lines {
		b.WriteString(clearLine + line + "\n")
	}
	b.WriteString(clearLine + wrapOn)
	fmt.Fprint(s.out, b.String())
	s.height = len(lines)
}
