package board

import "fmt"

// A NotFoundError says that no index has a name.
type NotFoundError struct {
	Name    string
	IsCache bool
}

func (e *NotFoundError) Error() string {
	if e.IsCache {
		return fmt.Sprintf("%q is a cache, which has no ranks.\n\"replicator cache get\" prints its rows", e.Name)
	}
	return fmt.Sprintf("rank index %q does not exist.\n\"replicator index list\" lists the indexes of the target database", e.Name)
}

// An InputError says that the values given do not fit the key or the partition. It quotes no value but those.
type InputError struct{ Cause, Fix string }

func (e *InputError) Error() string { return e.Cause + ".\n" + e.Fix }

// A NoEntryError says that no entry has a key.
type NoEntryError struct {
	Index Index
	Key   Values
}

func (e *NoEntryError) Error() string {
	return fmt.Sprintf("index %q has no entry with (%s) = (%s)", e.Index.Name, Names(e.Index.Key), e.Key)
}
