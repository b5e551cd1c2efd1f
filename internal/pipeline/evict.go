package pipeline

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/sql"
)

// enlist marks a session on the target as a daemon's, for evict to find, and with its version, for the installer.
var enlist = fmt.Sprintf(`SELECT pg_advisory_lock_shared(hashtext('pgrank daemon'), 1), pg_advisory_lock_shared(hashtext('pgrank version'), %d)`, sql.Version())

// evict ends the transactions of earlier daemons. One that is paused or cut off would keep its
// indexes locked.
const evict = `
	SELECT pg_terminate_backend(pid)
	FROM pg_stat_activity a JOIN pg_locks l USING (pid)
	WHERE (l.locktype, l.classid, l.objid, l.objsubid) = ('advisory', hashtext('pgrank daemon')::oid, 1, 2)
	  AND a.datname = current_database() AND a.usename = current_user AND a.backend_xid IS NOT NULL`

// enlistJob marks a session on the source as that of a job, for evictJobs to find.
func enlistJob(ctx context.Context, source *pgx.Conn, slot string) error {
	_, err := source.Exec(ctx, `SELECT pg_advisory_lock_shared(hashtext($1), 1)`, slot)
	return err
}

// jobInfix follows the main slot's name in that of a job's temporary one.
const jobInfix = "_job"

// evictJobs ends what the jobs of earlier daemons have on the source, which holds back WAL and vacuum.
func evictJobs(ctx context.Context, source *pgx.Conn, slot string) error {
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
