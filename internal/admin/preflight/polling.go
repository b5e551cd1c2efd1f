package preflight

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source/poll"
	"github.com/pgrank/pgrank/sql"
)

// Polling checks that the source can be polled, by beginning a poll.
func Polling(ctx context.Context, source *pgx.Conn) ([]Check, error) {
	f, err := gather(ctx, source, sql.Installation{})
	if err != nil {
		return nil, err
	}
	snapshot, moment, err := poll.Begin(ctx, source, 0)
	if database.Refused(err) {
		return []Check{f.version("source"), refusal("polling", "the source cannot be polled", err)}, nil
	} else if err != nil {
		return nil, err
	}
	checks := []Check{f.version("source"), {Name: "polling", Status: OK, Detail: "the source can be polled"}}
	if !moment.SeesRestores() {
		checks = append(checks, Judge("polling after a restart", false, Warning,
			"the source hides its timeline or the end of its WAL, so a polled index is repaired whenever the source restarts",
			"To avoid that, let the role run pg_control_checkpoint, pg_current_wal_insert_lsn and pg_last_wal_replay_lsn. On Aurora, poll the writer and set rds.logical_replication."))
	}
	if moment.LSN == 0 {
		checks = append(checks, Judge("waiting for polls", false, Warning,
			"the source gives no position in its WAL, so sync and wait_for cannot see a polled index catch up",
			"Poll a primary where the role may run pg_logical_emit_message, or wait for current_as_of in pgrank.status."))
	}
	return checks, snapshot.Rollback(ctx)
}

// refusal returns the problem that a server has refused one of our queries.
func refusal(name, consequence string, err error) Check {
	cause, fix := database.CauseAndFix(err)
	if fix == "" {
		fix = "Have an administrator grant the role what the source refuses."
	}
	return Judge(name, false, Problem, consequence+": "+cause, fix)
}
