package web

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pgrank/pgrank/internal/monitor"
)

const (
	// These are the units of the viewBox in overview.html.
	chartWidth, chartHeight = 300, 40

	// Samples that are further apart than longestGap are not joined, since nobody saw what lay between them.
	longestGap = 90 * time.Second
	// A chart spans the time that its samples cover, and at least shortestSpan.
	shortestSpan = 30 * time.Second
)

// A chart is a small line with no axes. Its bottom is zero, and its top is its peak.
type chart struct {
	Title        string
	Latest, Peak string // empty without points
	Span         time.Duration
	Path         string // for SVG
}

type point struct {
	at    time.Time
	value float64
}

func lagChart(samples []monitor.Sample) chart {
	var points []point
	for _, s := range samples {
		if s.LagSeconds != nil {
			points = append(points, point{s.At, *s.LagSeconds})
		}
	}
	return draw("Lag", points, func(seconds float64) string {
		switch {
		case seconds < 1:
			return fmt.Sprintf("%d ms", int(seconds*1000))
		case seconds < 60:
			return fmt.Sprintf("%.1f s", seconds)
		}
		return (time.Duration(seconds) * time.Second).String()
	})
}

func changesChart(samples []monitor.Sample) chart {
	var points []point
	for i := 1; i < len(samples); i++ {
		before, s := samples[i-1], samples[i]
		if between := s.At.Sub(before.At); between <= longestGap {
			points = append(points, point{s.At, (s.Changes - before.Changes) / between.Seconds()})
		}
	}
	return draw("Changes a second", points, func(rate float64) string {
		if rate < 10 {
			return humanize.FtoaWithDigits(rate, 2)
		}
		return humanize.Comma(int64(math.Round(rate)))
	})
}

func draw(title string, points []point, format func(float64) string) chart {
	if len(points) == 0 {
		return chart{Title: title}
	}
	latest, peak := points[len(points)-1], 0.0
	for _, p := range points {
		peak = max(peak, p.value)
	}
	span := max(latest.at.Sub(points[0].at), shortestSpan)

	var path strings.Builder
	for i, p := range points {
		x, y := chartWidth*(1-latest.at.Sub(p.at).Seconds()/span.Seconds()), float64(chartHeight)
		if peak > 0 {
			y *= 1 - p.value/peak
		}
		if i == 0 || p.at.Sub(points[i-1].at) > longestGap {
			fmt.Fprintf(&path, "M%.1f %.1f", x, y) // the line to the same place draws a lone point as a dot
		}
		fmt.Fprintf(&path, "L%.1f %.1f", x, y)
	}
	return chart{title, format(latest.value), format(peak), span.Round(time.Second), path.String()}
}
