// Package logical reads a PostgreSQL database by logical replication: it keeps
// a publication and a slot, takes snapshots, and streams pgoutput messages,
// which it does not decode. It supports PostgreSQL 14 to 18.
//
// It makes three promises:
//
//   - A [Snapshot] and the stream from its LSN meet exactly: every transaction
//     is in one or the other, never both.
//   - A [Stream] reports no position to the server but those passed to
//     [Stream.Confirm], so the slot keeps whatever the caller has not stored.
//   - A [Publication] never takes a table whose updates would then fail, and
//     waits for no lock behind which reads or writes would queue.
//
// An error from the server can be reached with errors.As, as a
// [*pgconn.PgError]. Functions that take a [*pgx.Conn] expect an ordinary
// connection that is not in a transaction.
package logical
