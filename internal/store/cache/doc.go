// Package cache joins a cache to its table. It defines one, chooses its pattern, fills it from a
// snapshot, applies batches to it, and compares it with the source.
package cache
