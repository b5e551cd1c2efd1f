package web

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/monitor"
)

// overviewLasts is how long one overview serves everybody who asks.
const overviewLasts = time.Second

var overviewPage = parsePage("overview.html")

type overview struct {
	frame
	Unreachable bool // nothing else is known
	Trouble     string
	Slot        string
	Cards       []card
	Browse      bool
}

// A card is one index or cache. It has no field for an error, since that can quote a row.
type card struct {
	Name        string
	Kind        catalog.Kind
	State       catalog.State
	Replacement catalog.State
	Tables      string
	Capture     string
	Link        string // to its board; empty for none
	WaitingFor  string
	Troubled    bool // the command status has an error to show
	Build       *build
	Entries     string // these three are empty if they are not known
	Disk        string
	Behind      string
	Charts      []chart
}

// A build is the progress of a first build, a repair or a replacement.
type build struct {
	monitor.Reading
	Measured bool // this process is reading the tables
}

// Percent is zero without an estimate. It stays below 100, since the estimate may be low.
func (b build) Percent() int64 {
	if b.Estimate <= 0 {
		return 0
	}
	return min(99, 100*b.Rows/b.Estimate)
}

// overviews holds the latest one.
type overviews struct {
	mu     sync.Mutex
	made   time.Time
	latest overview
	sizes  map[string]size
}

func (s *site) serveOverview(w http.ResponseWriter, _ *http.Request) {
	view, code := s.currentOverview(), http.StatusOK
	if view.Unreachable {
		code = http.StatusServiceUnavailable
	}
	render(w, s.Log, code, overviewPage, view)
}

func (s *site) currentOverview() overview {
	o := &s.overview
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.made) < overviewLasts {
		return o.latest
	}

	survey, err := s.Surveyor.Survey()
	view := overview{frame: frame{Root: "./"}, Unreachable: err != nil, Browse: s.Browse}
	if err == nil {
		o.sizes = s.measure(survey.Consumers, o.sizes)
		view.Slot, view.Trouble = describeSlot(survey)
		for _, c := range survey.Consumers {
			view.Cards = append(view.Cards, s.cardOf(c, survey, o.sizes[c.Name]))
		}
	}
	o.made, o.latest = time.Now(), view
	return view
}

func describeSlot(s monitor.Survey) (slot, trouble string) {
	if s.CutOff() {
		trouble = "The slot is lost, or has skipped changes, so the indexes are stale until the daemon has repaired them."
	} else if s.Slot != nil && !s.Slot.Active {
		trouble = "No daemon is reading the slot."
	}
	if s.Slot != nil && !s.Slot.Lost {
		slot = fmt.Sprintf("The slot retains %s of WAL.", byteCount(s.Slot.RetainedBytes))
	}
	return slot, trouble
}

func (s *site) cardOf(c catalog.Consumer, survey monitor.Survey, size size) card {
	samples := s.Surveyor.History(c.Name)
	view := card{
		Name: c.Name, Kind: c.Kind, State: c.State, Replacement: c.Replacement, Capture: c.Capture,
		WaitingFor: survey.WaitingFor[c.Name], Troubled: c.Error != "" || c.ReplacementError != "",
		Charts: []chart{lagChart(samples), changesChart(samples)},
	}
	var tables []string
	for _, input := range c.Inputs {
		tables = append(tables, input.Table)
	}
	view.Tables = strings.Join(tables, ", ")
	if s.Browse && c.Kind == catalog.Index {
		view.Link = boardPath(c.Name)
	}
	if reading, measured := s.Progress.Of(c.Name); measured || c.State == catalog.Building || c.Replacement == catalog.Building {
		view.Build = &build{reading, measured}
	}
	if size.Entries != nil {
		view.Entries = humanize.Comma(*size.Entries)
	}
	if size.DiskBytes != nil {
		view.Disk = byteCount(*size.DiskBytes)
	}
	if lag := survey.LagBytes(c); lag != nil {
		view.Behind = byteCount(*lag)
	}
	return view
}

func byteCount(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }
