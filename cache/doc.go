// Package cache reads the rows that `replicator cache create` keeps in Redis. It needs only Redis, which
// may be a cluster.
//
// Every row that it returns is one that the table had at a commit, and [ErrNotFound] likewise. Rows
// trail the table by a moment while the daemon runs, and stay as they were while it does not:
// [Reader.AsOf] tells which. Several rows are not a snapshot.
//
// Where Redis cannot say, as after it was flushed, the error is [ErrUnavailable]. Read the table then.
//
// In a key, write integers, uuids, booleans, dates and timestamps in any usual way. Write other types exactly
// as PostgreSQL prints them: 1.5 does not find 1.50, and a char(n) needs its padding. Values are printed with
// the default IntervalStyle, lc_monetary = C and qualified names.
package cache
