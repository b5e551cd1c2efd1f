// Package rank defines rank indexes, as "replicator index create" does, and says what one means.
//
// An error from the server can be reached with errors.As, as a *pgconn.PgError whose Hint is the fix.
package rank
