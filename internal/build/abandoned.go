package build

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// tagAsJob tags a session on the source as that of a job, for EndAbandoned to find.
func tagAsJob(ctx context.Context, source *pgx.Conn, slot string) error {
	_, err := source.Exec(ctx, `SELECT pg_advisory_lock_shared(hashtext($1), 1)`, slot)
	return err
}

// jobInfix follows the main slot's name in that of a job's temporary one.
const jobInfix = "_job"

// EndAbandoned ends what the jobs of earlier daemons have on the source, which holds back WAL and vacuum.
func EndAbandoned(ctx context.Context, source *pgx.Conn, slot string) error {
	const query = `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user
		  AND pid IN (SELECT pid FROM pg_locks WHERE (locktype, classid, objid, objsubid) = ('advisory', hashtext($1)::oid, 1, 2)
		              UNION ALL
		              SELECT active_pid FROM pg_replication_slots WHERE temporary AND slot_name ^@ ($1 || $2))`

	if _, err := source.Exec(ctx, query, slot, jobInfix); err != nil {
		return fmt.Errorf("end the jobs of earlier daemons: %w", err)
	}
	return nil
}
