package main

import (
	"context"

	"github.com/jackc/pgx/v5"
)

const pageSize = 10

// A standing is a ranked row of the index board.
type standing struct {
	Rank, ID, Score int64
	Name            string
}

// page returns a page of the board. Pages count from 1.
func page(ctx context.Context, db *pgx.Conn, number int) ([]standing, error) {
	rows, _ := db.Query(ctx, `SELECT rank, id, score, name FROM board.by_rank($1, $2)`,
		(number-1)*pageSize+1, number*pageSize)
	return pgx.CollectRows(rows, pgx.RowToStructByName[standing]) // which also reports Query's error
}

// standingOf fails with pgx.ErrNoRows if the player is not on the board.
func standingOf(ctx context.Context, db *pgx.Conn, id int) (standing, error) {
	rows, _ := db.Query(ctx, `SELECT rank, id, score, name FROM board.by_key WHERE id = $1`, id)
	return pgx.CollectOneRow(rows, pgx.RowToStructByName[standing])
}

func setScore(ctx context.Context, db *pgx.Conn, id, score int) error {
	_, err := db.Exec(ctx, `UPDATE players SET score = $2 WHERE id = $1`, id, score)
	return err
}

// catchUp waits until the board shows all that has committed. It cannot run in a transaction.
func catchUp(ctx context.Context, db *pgx.Conn) error {
	_, err := db.Exec(ctx, `CALL pgrank.sync('30s')`)
	return err
}
