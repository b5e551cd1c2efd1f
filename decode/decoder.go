// Package decode parses the messages of pgoutput, PostgreSQL's logical
// replication plugin: protocol version 1, with values as text.
//
// It does no I/O and copies no values. Decoding takes time linear in the
// number of fields, and allocates nothing for a row once a Decoder has seen
// one as wide. Malformed input gives an error, never a panic, and no count is
// believed that the remaining bytes could not satisfy. Errors never quote a
// row's values.
package decode

import (
	"errors"
	"fmt"
)

// A Decoder parses messages, reusing its memory from one to the next.
// The zero value is ready to use. It is not safe for concurrent use.
type Decoder struct {
	begin    Begin
	commit   Commit
	origin   Origin
	typ      Type
	insert   Insert
	update   Update
	delete   Delete
	truncate Truncate
	message  LogicalMessage

	// The tuples of every row message share these two buffers.
	oldRow, newRow Tuple
}

// Decode parses data, which must be exactly one message: the payload of an
// XLogData.
//
// The result belongs to the Decoder and its bytes point into data, so it is
// valid until the next call or until data changes. The exception is a
// *Relation, which shares nothing and is the caller's to keep.
func (d *Decoder) Decode(data []byte) (Message, error) {
	if len(data) == 0 {
		return nil, errors.New("decode pgoutput message: no bytes")
	}
	var (
		r    = reader{rest: data[1:]}
		name string
		msg  Message
	)
	switch data[0] {
	case 'B':
		name, msg = "Begin", d.readBegin(&r)
	case 'C':
		name, msg = "Commit", d.readCommit(&r)
	case 'O':
		name, msg = "Origin", d.readOrigin(&r)
	case 'R':
		name, msg = "Relation", readRelation(&r)
	case 'Y':
		name, msg = "Type", d.readType(&r)
	case 'I':
		name, msg = "Insert", d.readInsert(&r)
	case 'U':
		name, msg = "Update", d.readUpdate(&r)
	case 'D':
		name, msg = "Delete", d.readDelete(&r)
	case 'T':
		name, msg = "Truncate", d.readTruncate(&r)
	case 'M':
		name, msg = "Message", d.readLogicalMessage(&r)
	default:
		return nil, fmt.Errorf("decode pgoutput message: unknown type %q", data[0])
	}
	if err := r.finish(); err != nil {
		return nil, fmt.Errorf("decode pgoutput %s: %w", name, err)
	}
	return msg, nil
}

// The composite literals below list fields in wire order, and rely on Go
// making their calls from left to right.

func (d *Decoder) readBegin(r *reader) *Begin {
	d.begin = Begin{FinalLSN: r.uint64(), CommitTime: r.time(), Xid: r.uint32()}
	return &d.begin
}

func (d *Decoder) readCommit(r *reader) *Commit {
	r.byte() // Flags, of which the protocol defines none.
	d.commit = Commit{CommitLSN: r.uint64(), EndLSN: r.uint64(), CommitTime: r.time()}
	return &d.commit
}

func (d *Decoder) readOrigin(r *reader) *Origin {
	d.origin = Origin{CommitLSN: r.uint64(), Name: r.cstring()}
	return &d.origin
}

func readRelation(r *reader) *Relation {
	const (
		keyFlag       = 1
		minColumnSize = 1 + 1 + 4 + 4
	)
	rel := &Relation{
		ID:              r.uint32(),
		Namespace:       string(r.cstring()),
		Name:            string(r.cstring()),
		ReplicaIdentity: r.byte(),
	}
	rel.Columns = make([]Column, r.count16(minColumnSize))
	for i := range rel.Columns {
		rel.Columns[i] = Column{
			Key:          r.byte()&keyFlag != 0,
			Name:         string(r.cstring()),
			Type:         r.uint32(),
			TypeModifier: int32(r.uint32()),
		}
	}
	return rel
}

func (d *Decoder) readType(r *reader) *Type {
	d.typ = Type{ID: r.uint32(), Namespace: r.cstring(), Name: r.cstring()}
	return &d.typ
}

func (d *Decoder) readInsert(r *reader) *Insert {
	d.insert = Insert{RelationID: r.uint32(), New: d.readNew(r)}
	return &d.insert
}

func (d *Decoder) readUpdate(r *reader) *Update {
	d.update = Update{RelationID: r.uint32()}
	if !r.startsWith('N') {
		d.update.Old = d.readOld(r)
	}
	d.update.New = d.readNew(r)
	return &d.update
}

func (d *Decoder) readDelete(r *reader) *Delete {
	d.delete = Delete{RelationID: r.uint32(), Old: d.readOld(r)}
	return &d.delete
}

func (d *Decoder) readTruncate(r *reader) *Truncate {
	n := r.count32(4)
	r.byte() // Options. Whatever CASCADE reached is listed anyway.
	ids := d.truncate.RelationIDs[:0]
	for range n {
		ids = append(ids, r.uint32())
	}
	d.truncate.RelationIDs = ids
	return &d.truncate
}

func (d *Decoder) readLogicalMessage(r *reader) *LogicalMessage {
	d.message = LogicalMessage{
		Transactional: r.bool(),
		LSN:           r.uint64(),
		Prefix:        r.cstring(),
		Content:       r.counted(),
	}
	return &d.message
}
