package decode

import "time"

// A Message is one of *Begin, *Commit, *Origin, *Relation, *Type, *Insert,
// *Update, *Delete, *Truncate and *LogicalMessage.
type Message interface {
	message()
}

// Begin opens a transaction that has already committed.
type Begin struct {
	FinalLSN   uint64    // the CommitLSN of the matching Commit
	CommitTime time.Time // in UTC
	Xid        uint32
}

// Commit closes a transaction.
type Commit struct {
	CommitLSN  uint64    // where the commit record starts
	EndLSN     uint64    // where it ends: the position to confirm
	CommitTime time.Time // in UTC
}

// Origin follows the Begin of a transaction that was itself replicated from
// another server.
type Origin struct {
	CommitLSN uint64 // on that server
	Name      []byte
}

// Relation describes a table. It comes before the table's first change in a
// stream, and again whenever the definition may have changed.
type Relation struct {
	ID              uint32
	Namespace       string // empty for pg_catalog
	Name            string
	ReplicaIdentity byte // as pg_class.relreplident: 'd', 'n', 'f' or 'i'
	Columns         []Column
}

// Column describes one published column of a Relation.
type Column struct {
	Key          bool // part of the replica identity; under FULL, every column is
	Name         string
	Type         uint32 // OID
	TypeModifier int32  // -1 for none
}

// Type names a type that is not built in, ahead of a Relation that uses it.
type Type struct {
	ID        uint32
	Namespace []byte // empty for pg_catalog
	Name      []byte
}

// Insert adds a row.
type Insert struct {
	RelationID uint32
	New        Tuple
}

// Update replaces a row.
type Update struct {
	RelationID uint32
	// Old is the whole former row under REPLICA IDENTITY FULL. Otherwise it
	// holds the former key if that changed or is TOASTed, and is nil if not.
	Old Tuple
	New Tuple
}

// Delete removes a row.
type Delete struct {
	RelationID uint32
	Old        Tuple // the key, or the whole row under REPLICA IDENTITY FULL
}

// Truncate empties tables.
type Truncate struct {
	RelationIDs []uint32
}

// LogicalMessage is the result of a call to pg_logical_emit_message.
type LogicalMessage struct {
	Transactional bool // if not, it arrives outside any Begin and Commit
	LSN           uint64
	Prefix        []byte
	Content       []byte
}

func (*Begin) message()          {}
func (*Commit) message()         {}
func (*Origin) message()         {}
func (*Relation) message()       {}
func (*Type) message()           {}
func (*Insert) message()         {}
func (*Update) message()         {}
func (*Delete) message()         {}
func (*Truncate) message()       {}
func (*LogicalMessage) message() {}
