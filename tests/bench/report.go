package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"
)

func report(w io.Writer, s settings, serverVersion string, results []result) {
	fmt.Fprintln(w, "| Work | pgrank | Peer | Peer's figure | Ratio | Goal |")
	fmt.Fprintln(w, "|---|--:|---|--:|--:|---|")
	for _, r := range results {
		verdict := r.goal.String()
		if r.missed() {
			verdict += ": **missed**"
		}
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s | %s |\n", r.work, r.ours, r.peer, r.theirs, r.ratioText(), verdict)
	}
	placement := "in the source"
	if s.apart {
		placement = "on a second server"
	}
	fmt.Fprintf(w, "\n%s rows unless stated, seed %d, target %s. PostgreSQL %s with fsync on and shared_buffers = %s, over loopback TCP.\n%s.\n",
		count(s.rows), s.seed, placement, serverVersion, s.sharedBuffers, hardware())
}

// hardware describes the machine, as far as the system tells.
func hardware() string {
	parts := []string{runtime.GOOS + "/" + runtime.GOARCH}
	if model := procField("/proc/cpuinfo", "model name"); model != "" {
		parts = append(parts, model)
	}
	// Unlike NumCPU, this follows a container's limit.
	parts = append(parts, fmt.Sprintf("%d CPUs", runtime.GOMAXPROCS(0)))
	if total := procBytes("/proc/meminfo", "MemTotal"); total > 0 {
		parts = append(parts, humanize.IBytes(total)+" of memory")
	}
	return strings.Join(parts, ", ")
}

// procField returns the value of the first "name: value" line in a file, or "".
func procField(path, name string) string {
	content, _ := os.ReadFile(path) // only Linux has these files
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
