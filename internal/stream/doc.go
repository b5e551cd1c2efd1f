// Package stream follows a replication slot into the writers of indexes and caches.
//
// A reader folds each transaction into a backlog. The backlog has a queue for each lane, and a lane is a
// goroutine that takes its queue as one batch and writes that in one transaction on the target. It commits
// only where the source committed, so every consumer is exact at its own position.
//
// Indexes that keep up share a lane, and so commit together. An index that keeps the others waiting is
// given a lane of its own, and returns once it is quick again. One that recomputes a whole query always has
// its own. If the queue of such a lane outgrows its share of memory, its index leaves the [Main] stream, and
// catches up on a temporary slot, as a new index does.
//
// A consumer also leaves when partitions of its table come or go, unless those are new and empty. The rows of
// just those partitions are then replaced, and it catches up in the same way.
//
// While one batch is written, later transactions fold into the next batch, so a row that changes a thousand
// times is written once. Entries, counts and position commit together. Each write checks the writer's token
// and the position that it expects, so a daemon that was replaced, or that lost a reply, cannot apply
// anything twice.
//
// One main slot feeds every streamed consumer. It is confirmed only as far as every consumer has stored.
package stream
