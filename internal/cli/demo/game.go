package demo

import (
	"context"
	_ "embed"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// The watched player starts in the top 2% and climbs.
	watched      = 4242
	watchedScore = 4200

	// Together, about 2,000 updates a second.
	roundEvery      = 20 * time.Millisecond
	playersPerRound = 38
)

var (
	//go:embed sql/players.sql
	playersSQL string
	//go:embed sql/fill.sql
	fillSQL string
	//go:embed sql/play.sql
	playSQL string
	//go:embed sql/teams.sql
	teamsSQL string
)

func fill(ctx context.Context, url string, players int64) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return fmt.Errorf("fill the table: %w", err)
	}
	defer conn.Close(ctx)

	if _, err := conn.Exec(ctx, playersSQL); err != nil {
		return fmt.Errorf("create the tables: %w", err)
	}
	var batch pgx.Batch
	batch.Queue(fillSQL, players)
	batch.Queue("UPDATE players SET score = $2 WHERE id = $1", watched, watchedScore)
	batch.Queue("ANALYZE players")
	if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("fill the table: %w", err)
	}
	return nil
}

// A game is the application: it writes scores with plain UPDATEs.
type game struct {
	players int64
	updates atomic.Int64 // rows so far
}

// play writes until stop is closed. It stops between rounds, so no write is in flight once it returns.
func (g *game) play(ctx context.Context, url string, stop <-chan struct{}) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return fmt.Errorf("connect the players: %w", err)
	}
	defer conn.Close(ctx)

	for rounds := time.Tick(roundEvery); ; {
		tag, err := conn.Exec(ctx, playSQL, g.players, playersPerRound, watched)
		if err != nil {
			return fmt.Errorf("update scores: %w", err)
		}
		g.updates.Add(tag.RowsAffected())
		select {
		case <-rounds:
		case <-stop:
			return nil
		}
	}
}
