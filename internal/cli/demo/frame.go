package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
)

const (
	leaders    = 10
	neighbours = 5 // on each side of the watched player
	teams      = 3

	panelWidth  = 38 // two panels fit 80 columns
	panelHeight = 2 + max(leaders, 2*neighbours+1)
)

var (
	topQuery    = fmt.Sprintf("SELECT * FROM board.top(%d)", leaders)
	aroundQuery = fmt.Sprintf("SELECT * FROM board.around(%d, %d)", watched, neighbours)
	teamsQuery  = fmt.Sprintf("SELECT * FROM league.top(%d)", teams)
)

// A standing is a ranked row of either index.
type standing struct {
	Rank, DenseRank, RowNumber, ID int64
	Name                           string
	Score                          int64
}

// A frame is the board at one moment.
type frame struct {
	top, around, teams []standing
	lag                time.Duration // the age of the latest commit that the board shows
	updates            int64
	elapsed            time.Duration
}

func readFrame(ctx context.Context, conn *pgx.Conn) (frame, error) {
	var f frame
	var batch pgx.Batch
	batch.Queue(topQuery).Query(collectInto(&f.top))
	batch.Queue(aroundQuery).Query(collectInto(&f.around))
	batch.Queue(teamsQuery).Query(collectInto(&f.teams))
	batch.Queue("SELECT coalesce(clock_timestamp() - current_as_of, '0') FROM pgrank.status WHERE name = 'board'").
		QueryRow(func(row pgx.Row) error { return row.Scan(&f.lag) })
	if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
		return frame{}, fmt.Errorf("read the board: %w", err)
	}
	return f, nil
}

func collectInto(standings *[]standing) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*standings, err = pgx.CollectRows(rows, pgx.RowToStructByName[standing])
		return err
	}
}

// lines lays the frame out, always at the same height. Arrows show who has moved since previous.
func (f frame) lines(previous frame) []string {
	left, right := panel(topQuery, f.top, previous.top), panel(aroundQuery, f.around, previous.around)
	var lines []string
	for i := range panelHeight {
		lines = append(lines, fmt.Sprintf("%-*s  %s", panelWidth, left[i], right[i]))
	}
	league := panel(teamsQuery, f.teams, previous.teams)
	lines = append(append(lines, ""), league[:2+teams]...)
	rate := int64(float64(f.updates) / f.elapsed.Seconds())
	return append(lines, "", fmt.Sprintf("%.0f s: %s updates, %s a second, lag %d ms",
		f.elapsed.Seconds(), humanize.Comma(f.updates), humanize.Comma(rate), f.lag.Milliseconds()))
}

func panel(title string, standings, previous []standing) [panelHeight]string {
	const layout = "%1s%7s %1s %-18.18s %7s"

	before := make(map[int64]int64)
	for _, s := range previous {
		before[s.ID] = s.Rank
	}
	lines := [panelHeight]string{title, fmt.Sprintf(layout, "", "rank", "", "name", "score")}
	for i, s := range standings {
		var marker, arrow string
		if s.ID == watched {
			marker = ">"
		}
		switch rank, seen := before[s.ID]; {
		case seen && s.Rank < rank:
			arrow = "↑"
		case seen && s.Rank > rank:
			arrow = "↓"
		}
		lines[2+i] = fmt.Sprintf(layout, marker, humanize.Comma(s.Rank), arrow, s.Name, humanize.Comma(s.Score))
	}
	return lines
}
