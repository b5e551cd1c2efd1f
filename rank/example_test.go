package rank_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/rank"
)

func Example() {
	ctx := context.Background()
	client, err := rank.NewClient(rank.Config{Source: "postgres://app@localhost/game"})
	if err != nil {
		log.Fatal(err)
	}

	board := rank.Definition{Name: "board", Table: "players", OrderBy: "score DESC", Select: "name", IfNotExists: true}
	if _, err := client.Create(ctx, board); err != nil {
		log.Fatal(err)
	}
	if err := client.Grant(ctx, "board", "web"); err != nil {
		log.Fatal(err)
	}
	// "replicator run" builds the index.
	if err := client.Wait(ctx, time.Minute, "board"); err != nil {
		log.Fatal(err)
	}
	fmt.Println("the role web can now SELECT * FROM board.top(10)")
}

func ExampleNewClient() {
	_, err := rank.NewClient(rank.Config{Source: "postgres://app@localhost/game", Target: "postgres://app:100%@localhost/ranks"})
	fmt.Println(err)
	// Output:
	// cannot read the address of the target, or a PG* variable that completes it.
	// Write it as postgres://user:password@host:port/database, with special characters percent-encoded
}

func ExampleClient_Create() {
	client, err := rank.NewClient(rank.Config{
		Source:   "postgres://app@localhost/game",
		OnNotice: func(n rank.Notice) { log.Printf("%q %q", n.Message, n.Hint) },
	})
	if err != nil {
		log.Fatal(err)
	}

	national := rank.Definition{Name: "national", Table: "players", PartitionBy: "country", OrderBy: "score DESC"}
	_, err = client.Create(context.Background(), national)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && errors.Is(err, rank.ErrRefused) {
		log.Fatal(refusal.Message, ". ", refusal.Hint)
	} else if err != nil {
		log.Fatal(err)
	}
}

func ExampleClient_Wait() {
	client, err := rank.NewClient(rank.Config{Source: "postgres://app@localhost/game", Target: "postgres://app@localhost/ranks"})
	if err != nil {
		log.Fatal(err)
	}

	// After a write has committed on the source:
	switch err := client.Wait(context.Background(), 5*time.Second, "board"); {
	case err == nil:
		fmt.Println("the board shows the write")
	case errors.Is(err, rank.ErrTimeout):
		fmt.Println("the board is behind")
	default:
		log.Fatal(err)
	}
}

func ExampleClient_Status() {
	client, err := rank.NewClient(rank.Config{Source: "postgres://app@localhost/game"})
	if err != nil {
		log.Fatal(err)
	}

	status, err := client.Status(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, index := range status.Indexes {
		if index.WaitingFor != "" {
			fmt.Printf("%s is %s, and waits for %s\n", index.Name, index.State, index.WaitingFor)
		}
	}
}

func ExampleClient_Drop() {
	client, err := rank.NewClient(rank.Config{Source: "postgres://app@localhost/game"})
	if err != nil {
		log.Fatal(err)
	}

	if err := client.Drop(context.Background(), "board"); errors.Is(err, rank.ErrNotFound) {
		fmt.Println("there was no board")
	} else if err != nil {
		log.Fatal(err)
	}
}
