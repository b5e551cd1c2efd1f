package keyspace

import (
	"errors"

	"github.com/pgrank/pgrank/internal/failure"
)

// An Error is trouble with Redis, or with what it holds. A new fill repairs it once Redis is well.
type Error struct{ cause error }

func (e Error) Error() string { return e.cause.Error() }
func (e Error) Unwrap() error { return e.cause }

// Is gives the error its class.
func (e Error) Is(target error) bool { return target == failure.Postpone }

// These are each an [Error].
var (
	ErrLost      = Error{errors.New("keys of the cache are missing from Redis, which was flushed, has evicted them, or is not the one that was filled")}
	ErrRestarted = Error{errors.New("a Redis server was restarted, replaced or rolled back, and may have lost writes")}
	ErrDamaged   = Error{errors.New("a row in Redis is missing or damaged")}
	ErrPartial   = Error{errors.New("a large transaction was written to Redis only in part")}
	ErrNoServer  = Error{errors.New("there is no Redis to keep the cache in.\nPass --redis, or set PGRANK_REDIS")}
	errFull      = Error{errors.New("there is no more room in Redis (OOM).\nRaise its maxmemory, which must hold two copies of a cache during a fill")}
	errContested = Error{errors.New("its keys in Redis have just been written from another timeline of the source.\nThat passes after a failover. If this source is a copy, give it a Redis of its own")}
	errFenced    = Error{errors.New("another daemon has taken the cache's keys over")}
)

// ErrForeign says that a cache's name is taken in Redis.
var ErrForeign = failure.Fail.New("another installation, or this one with another source, has a cache of this name in Redis")

// ErrNewer says that a newer release wrote a cache's keys.
var ErrNewer = failure.Fail.New("a newer release of pgrank wrote the cache.\nUpgrade to that one")

var errAddress = errors.New("cannot read the address of Redis.\n" +
	"Write it as redis://user:password@host:port/database, or rediss:// for TLS, with special characters percent-encoded")

// Unaddressed reports whether err says that Redis has no address, or one that cannot be read.
func Unaddressed(err error) bool { return errors.Is(err, ErrNoServer) || errors.Is(err, errAddress) }
