// Package keyspace keeps a cache's packed rows in Redis, as docs/caches.md lays them out. It knows
// nothing of PostgreSQL.
//
// Rows are grouped in small hashes, the buckets, which are split one by one as the table grows. Every
// bucket holds a label, even when it has no rows, so a reader can tell a row that does not exist from
// one that Redis has lost. Each fill makes a new generation of buckets, which takes the place of the
// last at once.
//
// Redis has no transaction across a cluster, and a stretch of changes cannot be applied twice: a key
// change takes values from a row that it then deletes. So an [Update] is first worked out in full, as
// a log of steps that only set and delete. It commits by one write to the generation's header, which
// moves the offset too. Only then are the buckets written, by whoever next finds the log. A bucket
// takes a step only if its label is older, which makes that safe to repeat, and makes a writer harmless
// that wakes after another has taken over.
package keyspace
