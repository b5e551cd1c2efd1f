// Package index keeps the side tables of a rank index: it fills them, hands batches to their SQL functions,
// and compares them with the source.
//
// It never orders or converts a user's values: they pass through as PostgreSQL's text. PostgreSQL makes
// every comparison, so every type and collation comes out right. Entries and counts change only in the
// caller's transaction, beside the position, so a change is applied once or not at all.
//
// An index stores the columns that it uses from every source row. That copy supplies old values and
// unchanged TOAST values, so the default replica identity is enough.
//
// The lowest nodes of the counted tree are small, because wal_level = logical logs the whole row at each
// update. The upper nodes are wide, because each level costs a read one more statement. A million entries
// take two levels, and 500 million take three.
package index
