package main

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

// A result is a figure of pgrank's beside its peer's, in the same unit.
type result struct {
	work, peer   string
	ours, theirs figure
	goal         goal
}

func (r result) ratio() float64 {
	if r.goal.inverse {
		return r.theirs.value / r.ours.value
	}
	return r.ours.value / r.theirs.value
}

func (r result) ratioText() string {
	text := humanize.CommafWithDigits(math.Round(r.ratio()*100)/100, 2)
	if r.ratio() >= 100 {
		text = humanize.Comma(int64(r.ratio()))
	}
	return text + "×" + r.goal.direction()
}

// missed takes a figure of zero for one that could not be read.
func (r result) missed() bool {
	return r.ours.value == 0 || r.ratio() < r.goal.least || r.goal.most > 0 && r.ratio() > r.goal.most
}

// A goal bounds the ratio of our figure to the peer's, or its inverse. With no bound it only reports it.
type goal struct {
	least, most float64
	inverse     bool
}

func (g goal) direction() string {
	if g.inverse {
		return " less"
	}
	return ""
}

func atLeast(ratio float64) goal { return goal{least: ratio} }
func atMost(ratio float64) goal  { return goal{most: ratio} }

func faster(ratio float64) goal { return goal{least: ratio, inverse: true} }

func (g goal) String() string {
	switch {
	case g.most > 0:
		return fmt.Sprintf("at most %g×", g.most)
	case g.least > 0:
		return fmt.Sprintf("at least %g×%s", g.least, g.direction())
	default:
		return "none"
	}
}

// A figure is a number, and how it reads with its unit.
type figure struct {
	value float64
	text  string
}

func (f figure) String() string { return f.text }

func duration(d time.Duration) figure {
	seconds := d.Seconds()
	switch {
	case d < time.Millisecond:
		return figure{seconds, fmt.Sprintf("%.1f µs", seconds*1e6)}
	case d < time.Second:
		return figure{seconds, fmt.Sprintf("%.1f ms", seconds*1e3)}
	default:
		return figure{seconds, fmt.Sprintf("%.2f s", seconds)}
	}
}

func rate(count int64, elapsed time.Duration) figure {
	perSecond := float64(count) / elapsed.Seconds()
	return figure{perSecond, humanize.Comma(int64(perSecond)) + "/s"}
}

func size(bytes uint64) figure { return figure{float64(bytes), humanize.IBytes(bytes)} }

func bytesEach(bytes, things int64) figure {
	each := float64(bytes) / float64(things)
	return figure{each, humanize.CommafWithDigits(each, 1) + " B"}
}

// count prints a number of things, in millions where it has whole ones.
func count(n int64) string {
	if n%1_000_000 == 0 {
		return fmt.Sprintf("%dM", n/1_000_000)
	}
	return humanize.Comma(n)
}
