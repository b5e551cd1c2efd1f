// Package tests drives the real binary against real servers, and holds every index to one
// standard: PostgreSQL's own answer to its defining query.
//
// These variables change a run:
//
//	PGRANK_TEST_PGBIN   the directory of the server's binaries
//	PGRANK_TEST_SEED    the seed of the random tests, which a failing test prints
//	PGRANK_TEST_ROUNDS  how many rounds of writes and comparisons a history has
package tests
