// Package shipping tests the ways in which pgrank reaches a user: the Compose file, the Dockerfile,
// the archives and go install. It also tests that the other suites can run on dockertest.
//
// It uses no Docker engine. What a container would run, it runs as plain processes on loopback.
// Its tests are behind the build tag shipping, and "make shipping" runs them.
package shipping
