package manage

import (
	"errors"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

// These are for errors.Is. The package rank documents them.
var (
	ErrRefused      = errors.New("the request was refused")
	ErrNotFound     = errors.New("there is no such index or cache")
	ErrNotInstalled = errors.New("the target database has no rank indexes, and no caches.\n" +
		`Check --source and --target, or make one with "replicator index create"`)
)

// Tag returns err, with the same text, as an error for which errors.Is(err, tag) holds.
func Tag(tag, err error) error { return &tagged{err, tag} }

type tagged struct {
	error
	tag error
}

func (e *tagged) Unwrap() error        { return e.error }
func (e *tagged) Is(target error) bool { return target == e.tag }

func refuse(err error) error { return Tag(ErrRefused, err) }

// TagNotFound takes the outcome of a statement in which only an index or a cache can be undefined.
func TagNotFound(err error) error {
	if database.SQLState(err) == database.UndefinedObject {
		return Tag(ErrNotFound, err)
	}
	return err
}

// refuseWithoutRedis makes a refusal of the error that no usable address of Redis was given.
func refuseWithoutRedis(err error) error {
	if keyspace.Unaddressed(err) {
		return refuse(err)
	}
	return err
}
