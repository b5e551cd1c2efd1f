// Package rank defines rank indexes, and hands batches to their SQL functions.
//
// It never orders or converts a user's values: they pass through as PostgreSQL's text. Entries
// and counts change only in the caller's transaction, beside the position, so a change is applied once
// or not at all.
//
// An error from the server can be reached with errors.As, as a *pgconn.PgError whose Hint is the fix.
package rank
