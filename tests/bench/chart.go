package main

import (
	"bytes"
	"fmt"
	"math"
	"time"
)

// drawChart plots latency against the size of the table, both on logarithmic scales, as SVG.
func drawChart(curve []rankTimes) []byte {
	const (
		width, height            = 720, 340
		left, right, top, bottom = 70, 520, 40, 295
		fastest, slowest         = 10 * time.Microsecond, 10 * time.Second
	)
	first, last := curve[0].rows, curve[len(curve)-1].rows
	x := func(rows int64) float64 {
		return left + (right-left)*math.Log(float64(rows)/float64(first))/math.Log(float64(last)/float64(first))
	}
	y := func(d time.Duration) float64 {
		return bottom - (bottom-top)*math.Log(float64(d)/float64(fastest))/math.Log(float64(slowest/fastest))
	}

	var svg bytes.Buffer
	label := func(x, y float64, anchor, colour, text string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y, anchor, colour, text)
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="sans-serif" font-size="13">`+"\n", width, height)
	fmt.Fprintln(&svg, `<rect width="100%" height="100%" fill="white"/>`)
	label(left, 20, "start", "black", "Median time for one rank, by rows in the table")
	for d := fastest; d <= slowest; d *= 10 {
		fmt.Fprintf(&svg, `<path d="M%d %.0fH%d" stroke="#ddd"/>`+"\n", left, y(d), right)
		label(left-8, y(d)+4, "end", "#555", d.String())
	}
	for _, t := range curve {
		label(x(t.rows), bottom+22, "middle", "#555", count(t.rows))
	}
	for _, line := range []struct {
		name, colour string
		of           func(rankTimes) time.Duration
	}{
		{"count(*)", "#c0392b", func(t rankTimes) time.Duration { return t.count }},
		{"rank_of", "#1f5fbf", func(t rankTimes) time.Duration { return t.rankOf }},
		{"key look-up", "#777", func(t rankTimes) time.Duration { return t.lookUp }},
	} {
		fmt.Fprintf(&svg, `<polyline fill="none" stroke="%s" stroke-width="2.5" points="`, line.colour)
		for _, t := range curve {
			fmt.Fprintf(&svg, "%.0f,%.0f ", x(t.rows), y(line.of(t)))
		}
		fmt.Fprintln(&svg, `"/>`)
		end := line.of(curve[len(curve)-1])
		label(right+10, y(end)+4, "start", line.colour, line.name+", "+duration(end).text)
	}
	fmt.Fprintln(&svg, "</svg>")
	return svg.Bytes()
}
