// Package pipeline is the daemon: it joins the stream, the batches, and the indexes and caches that consume them.
//
// Two operations make up all that it does. A follower streams a slot into consumers, and commits
// the entries, counts and positions together, only where the source committed. A job builds or
// repairs one consumer: it brings that to a temporary slot's snapshot, follows the slot until
// it has caught up, and hands the consumer to the follower of the main slot.
//
// The target's catalog is the only state. Whatever goes wrong, the session ends and the next one
// starts from what the catalog says.
package pipeline
