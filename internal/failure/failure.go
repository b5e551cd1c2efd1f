// Package failure says what is to be done about an error.
//
// An error carries its class: errors.Is(err, class) holds for it. A server's error has the class of its
// SQLSTATE. Nothing goes by an error's wording.
package failure

import (
	"errors"
	"slices"
)

// A Class is a way of dealing with an error.
type Class string

const (
	// Retry is for a server that is away, busy or short of something. It is the class of an unknown error.
	Retry Class = "try again"
	// Repair is for stored rows that no longer follow from the source. They are compared with it.
	Repair Class = "repair"
	// Postpone is for a store outside the target that is in trouble. Its rows are repaired once it is well.
	Postpone Class = "repair later"
	// Fail is for what will not pass until somebody acts.
	Fail Class = "fail"
)

// Error makes a class a target for errors.Is.
func (c Class) Error() string { return string(c) }

// New returns an error of the class.
func (c Class) New(text string) error { return c.Wrap(errors.New(text)) }

// Wrap returns err, with the same text, as an error of the class.
func (c Class) Wrap(err error) error { return &classified{err, c} }

type classified struct {
	error
	class Class
}

func (e *classified) Unwrap() []error { return []error{e.class, e.error} }

// Of returns the class of an error. Of several classes, one that a repair can deal with wins.
func Of(err error) Class {
	for _, class := range []Class{Postpone, Repair, Fail} {
		if errors.Is(err, class) {
			return class
		}
	}
	var fromServer interface{ SQLState() string }
	if errors.As(err, &fromServer) {
		return OfSQLState(fromServer.SQLState())
	}
	return Retry
}

// OfSQLState returns the class of a server's error, or Retry for no code.
func OfSQLState(code string) Class {
	switch code {
	case "XX001", "23505": // data_corrupted and unique_violation: the side tables are out of step
		return Repair
	case "", "55006", "55P03": // object_in_use and lock_not_available
		return Retry
	case "08P01": // protocol_violation, as from a pooler
		return Fail
	}
	// Connection, read-only transaction, rollback, resources, operator, system and snapshot.
	if slices.Contains([]string{"08", "25", "40", "53", "57", "58", "72"}, code[:2]) {
		return Retry
	}
	return Fail
}
