// Package index keeps the side tables of a rank index: it fills them, hands batches to their SQL functions,
// and compares them with the source.
//
// It never orders or converts a user's values: they pass through as PostgreSQL's text. Entries
// and counts change only in the caller's transaction, beside the position, so a change is applied once
// or not at all.
package index
