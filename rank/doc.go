// Package rank manages rank indexes from Go. A [Client] creates, lists, grants, rebuilds and drops them, reports
// their status, and waits for them. The commands of replicator call the same methods.
//
// The daemon, "replicator run", builds the indexes and keeps them current. An application reads one with plain
// SQL, through its own connections to the target.
//
// The package promises this:
//
//   - [Client.Create] changes nothing unless it succeeds. It checks the servers first, and installs or upgrades
//     the schema pgrank in the same transaction as the index.
//   - Once [Client.Wait] returns nil, the indexes that it waited for hold all that had committed on the source
//     before the call, but for the deletes from a polled table.
//   - [Client.Drop] leaves nothing of an index on the source.
//   - A call that was interrupted is safe to repeat.
//
// Errors are told apart with errors.Is, as in errors.Is(err, rank.ErrRefused). An error from a server can also be
// reached with errors.As, as a *pgconn.PgError whose Hint is the fix.
//
// The functions [Create] and [Explain] work on the caller's own connections, and check nothing about the servers.
package rank
