// Command leaderboard prints the top ten of the index board, with each player's profile from the cache
// profiles. Given a table players (id, name, country, score):
//
//	export DATABASE_URL=postgres://localhost/game PGRANK_REDIS=redis://localhost:6379
//	replicator index create board --table players --order-by 'score DESC'
//	replicator cache create profiles --table players --columns 'name, country'
//	replicator run &
//	go run ./examples/leaderboard
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/cache"
)

type place struct {
	Rank, Score int64
	ID          string
}

type profile struct {
	Name    string
	Country *string
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	db, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	options, err := redis.ParseURL(os.Getenv("PGRANK_REDIS"))
	if err != nil {
		return fmt.Errorf("read PGRANK_REDIS: %w", err)
	}
	client := redis.NewClient(options)
	defer client.Close()
	profiles := cache.NewReader(client, "profiles")

	result, _ := db.Query(ctx, `SELECT rank, score, id::text FROM board.top(10)`) // CollectRows reports the error
	top, err := pgx.CollectRows(result, pgx.RowToStructByName[place])
	if err != nil {
		return err
	}
	keys := make([]cache.Key, len(top))
	for i, place := range top {
		keys[i] = cache.Key{place.ID}
	}
	rows, err := profiles.GetMany(ctx, keys)
	if err != nil {
		return err // a service would read the table on cache.ErrUnavailable
	}

	for i, row := range rows {
		p := profile{Name: "(has just left)"}
		if row.Found() {
			if err := row.Scan(&p); err != nil {
				return err
			}
		}
		if p.Country != nil {
			p.Name += ", " + *p.Country
		}
		fmt.Printf("%2d  %8d  %s\n", top[i].Rank, top[i].Score, p.Name)
	}
	return nil
}
