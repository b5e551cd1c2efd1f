// Package index hands batches to the SQL functions of a rank index.
//
// It never orders or converts a user's values: they pass through as PostgreSQL's text. Entries
// and counts change only in the caller's transaction, beside the position, so a change is applied once
// or not at all.
package index
