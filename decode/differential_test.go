package decode

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pglogrepl"
	"pgregory.net/rapid"
)

func TestAgreesWithPglogrepl(t *testing.T) {
	messages := rapid.SliceOfN(genMessage(), 1, 20)
	rapid.Check(t, func(t *rapid.T) {
		var d Decoder
		for _, wire := range messages.Draw(t, "messages") {
			got, err := d.Decode([]byte(wire))
			if err != nil {
				t.Fatal(err)
			}
			checkSecondOpinion(t, []byte(wire), got)
		}
	})
}

// FuzzDecode takes two messages, since the first leaves state in the Decoder.
func FuzzDecode(f *testing.F) {
	for i, example := range examples {
		f.Add([]byte(examples[(i+1)%len(examples)].wire), []byte(example.wire))
	}
	for i, test := range malformed {
		f.Add([]byte(test.wire), []byte(examples[i%len(examples)].wire))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var d Decoder
		for _, data := range [][]byte{first, second} {
			if got, err := d.Decode(data); err == nil {
				checkSecondOpinion(t, data, got)
			}
		}
	})
}

func checkSecondOpinion(t rapid.TB, data []byte, got Message) {
	t.Helper()
	// pglogrepl demands room for a column, or for a relation, where the
	// protocol allows none. It ignores trailing bytes.
	theirs, err := pglogrepl.Parse(append(data[:len(data):len(data)], 0, 0, 0, 0))
	if err != nil {
		t.Fatalf("pglogrepl refuses %q: %v", data, err)
	}
	// Its times pass through 64 bits of nanoseconds, and wrap as UnixNano does.
	sameTime := cmp.Comparer(func(a, b time.Time) bool { return a.UnixNano() == b.UnixNano() })
	emptyIDs := cmp.Transformer("copy", func(m Truncate) []uint32 { return append([]uint32{}, m.RelationIDs...) })
	if diff := cmp.Diff(convert(theirs), got, sameTime, emptyIDs); diff != "" {
		t.Fatalf("%q (-pglogrepl +ours):\n%s", data, diff)
	}
}

func convert(msg pglogrepl.Message) Message {
	switch m := msg.(type) {
	case *pglogrepl.BeginMessage:
		return &Begin{uint64(m.FinalLSN), m.CommitTime, m.Xid}
	case *pglogrepl.CommitMessage:
		return &Commit{uint64(m.CommitLSN), uint64(m.TransactionEndLSN), m.CommitTime}
	case *pglogrepl.OriginMessage:
		return &Origin{uint64(m.CommitLSN), []byte(m.Name)}
	case *pglogrepl.TypeMessage:
		return &Type{m.DataType, []byte(m.Namespace), []byte(m.Name)}
	case *pglogrepl.RelationMessage:
		columns := []Column{}
		for _, c := range m.Columns {
			columns = append(columns, Column{c.Flags&1 != 0, c.Name, c.DataType, c.TypeModifier})
		}
		return &Relation{m.RelationID, m.Namespace, m.RelationName, m.ReplicaIdentity, columns}
	case *pglogrepl.InsertMessage:
		return &Insert{m.RelationID, convertTuple(m.Tuple)}
	case *pglogrepl.UpdateMessage:
		return &Update{m.RelationID, convertTuple(m.OldTuple), convertTuple(m.NewTuple)}
	case *pglogrepl.DeleteMessage:
		return &Delete{m.RelationID, convertTuple(m.OldTuple)}
	case *pglogrepl.TruncateMessage:
		return &Truncate{m.RelationIDs}
	case *pglogrepl.LogicalDecodingMessage:
		return &LogicalMessage{m.Transactional, uint64(m.LSN), []byte(m.Prefix), m.Content}
	}
	return nil
}

func convertTuple(data *pglogrepl.TupleData) Tuple {
	if data == nil {
		return nil
	}
	kinds := map[byte]Kind{'n': Null, 'u': Unchanged, 't': Text}
	tuple := Tuple{}
	for _, c := range data.Columns {
		tuple = append(tuple, Value{kinds[c.DataType], c.Data})
	}
	return tuple
}
