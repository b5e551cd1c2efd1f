// Package catalog reads and keeps the target's record of what follows a table: the rank indexes and
// the caches, each with its state and position.
//
// It also asks the source's catalog whether those tables are still as the rows were read from them: see [Facts].
//
// A position moves only in the caller's transaction, and only for the [Claim] that was made last, so
// a daemon that has been replaced can store nothing.
package catalog
