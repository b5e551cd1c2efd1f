// Package stream follows a replication slot into the writers of indexes and caches.
//
// A reader folds each transaction into a backlog. The backlog has a queue for each lane, and a lane is a
// goroutine that takes its queue as one batch and writes that in one transaction on the target. It commits
// only where the source committed, so every consumer is exact at its own position.
//
// Indexes that keep up share a lane, and so commit together. An index that keeps the others waiting is
// given a lane of its own, and returns once it is quick again. If its queue then outgrows its share of
// memory, it leaves the [Main] stream, and catches up on a temporary slot, as a new index does.
//
// The main slot is confirmed only as far as every consumer has stored.
package stream
