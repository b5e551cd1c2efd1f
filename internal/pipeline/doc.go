// Package pipeline is the daemon: it joins the stream, the batches and the indexes.
//
// Two operations make up all that it does. A follower streams a slot into indexes, and commits
// their entries, counts and positions together, only where the source committed. A job builds or
// repairs one index: it compares a temporary slot's snapshot with the side tables, follows that
// slot until it has caught up, and hands the index to the follower of the main slot.
//
// The target's catalog is the only state. Whatever goes wrong, the session ends and the next one
// starts from what the catalog says.
package pipeline
