// Command pgx is the Go example of docs/applications.md. In an empty database:
//
//	export DATABASE_URL=postgres://localhost/game
//	go run . migrate      # or "migrate 2", to stop after that file
//	replicator run &
//	psql $DATABASE_URL -c "INSERT INTO players VALUES (1, 'ann', 5), (2, 'bob', 7)"
//	go run . score 1 9    # sets a player's score, and prints the new rank
//	go run . page 1
//
// Its test needs an empty database of its own, and no daemon:
//
//	TEST_DATABASE_URL=postgres://localhost/game_test go test
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"strconv"

	"github.com/jackc/pgx/v5"
)

var errUsage = errors.New("usage: migrate [LAST] | page NUMBER | score PLAYER SCORE")

func main() {
	if len(os.Args) < 2 {
		log.Fatal(errUsage)
	}
	var numbers []int
	for _, arg := range os.Args[2:] {
		number, err := strconv.Atoi(arg)
		if err != nil || number < 0 {
			log.Fatal(errUsage)
		}
		numbers = append(numbers, number)
	}
	if err := run(context.Background(), os.Args[1], numbers); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, command string, numbers []int) error {
	db, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close(ctx)

	switch {
	case command == "migrate" && len(numbers) == 0:
		return migrate(ctx, db, math.MaxInt)
	case command == "migrate" && len(numbers) == 1:
		return migrate(ctx, db, numbers[0])
	case command == "page" && len(numbers) == 1:
		standings, err := page(ctx, db, numbers[0])
		for _, s := range standings {
			fmt.Println(s.Rank, s.Name, s.Score)
		}
		return err
	case command == "score" && len(numbers) == 2:
		return score(ctx, db, numbers[0], numbers[1])
	}
	return errUsage
}

func score(ctx context.Context, db *pgx.Conn, id, points int) error {
	if err := setScore(ctx, db, id, points); err != nil {
		return err
	}
	if err := catchUp(ctx, db); err != nil {
		return err
	}
	switch s, err := standingOf(ctx, db, id); {
	case errors.Is(err, pgx.ErrNoRows):
		fmt.Println("not on the board")
	case err != nil:
		return err
	default:
		fmt.Println(s.Rank, s.Name, s.Score)
	}
	return nil
}
