// Package tests drives the real binary against real servers, and holds every index to one
// standard: PostgreSQL's own answer to its defining query.
//
// CONTRIBUTING.md lists the variables that change a run.
package tests
