package decode

import (
	"encoding/binary"
	"strings"
	"time"

	"pgregory.net/rapid"
)

// Pieces of messages, as the server writes them.

func u16(n uint16) string         { return string(binary.BigEndian.AppendUint16(nil, n)) }
func u32(n uint32) string         { return string(binary.BigEndian.AppendUint32(nil, n)) }
func u64(n uint64) string         { return string(binary.BigEndian.AppendUint64(nil, n)) }
func cstring(s string) string     { return s + "\x00" }
func counted(s string) string     { return u32(uint32(len(s))) + s }
func text(s string) string        { return "t" + counted(s) }
func list(items ...string) string { return u16(uint16(len(items))) + strings.Join(items, "") }

func textValue(s string) Value { return Value{Kind: Text, Text: []byte(s)} }

var examples = []struct {
	name, wire string
	want       Message
}{
	{
		"begin", "B" + u64(100) + u64(1_000_002) + u32(7),
		&Begin{FinalLSN: 100, CommitTime: time.Date(2000, 1, 1, 0, 0, 1, 2000, time.UTC), Xid: 7},
	},
	{
		"commit before the epoch", "C\x00" + u64(100) + u64(148) + u64(1<<64-1),
		&Commit{CommitLSN: 100, EndLSN: 148, CommitTime: time.Date(1999, 12, 31, 23, 59, 59, 999_999_000, time.UTC)},
	},
	{"origin", "O" + u64(9) + cstring("east"), &Origin{CommitLSN: 9, Name: []byte("east")}},
	{
		"type", "Y" + u32(9) + cstring("public") + cstring("mood"),
		&Type{ID: 9, Namespace: []byte("public"), Name: []byte("mood")},
	},
	{
		"relation", "R" + u32(5) + cstring("public") + cstring("scores") + "d" + list(
			"\x01"+cstring("id")+u32(20)+u32(1<<32-1),
			"\x00"+cstring("name")+u32(1043)+u32(14)),
		&Relation{ID: 5, Namespace: "public", Name: "scores", ReplicaIdentity: 'd', Columns: []Column{
			{Key: true, Name: "id", Type: 20, TypeModifier: -1},
			{Name: "name", Type: 1043, TypeModifier: 14},
		}},
	},
	{
		"insert", "I" + u32(5) + "N" + list(text("1"), text(""), "n"),
		&Insert{RelationID: 5, New: Tuple{textValue("1"), textValue(""), {Kind: Null}}},
	},
	{
		"update of the key", "U" + u32(5) + "K" + list(text("1"), "n") + "N" + list(text("2"), "u"),
		&Update{RelationID: 5, Old: Tuple{textValue("1"), {Kind: Null}}, New: Tuple{textValue("2"), {Kind: Unchanged}}},
	},
	{"update without an old row", "U" + u32(5) + "N" + list(text("1")), &Update{RelationID: 5, New: Tuple{textValue("1")}}},
	{"update without columns", "U" + u32(5) + "O" + list() + "N" + list(), &Update{RelationID: 5, Old: Tuple{}, New: Tuple{}}},
	{"delete", "D" + u32(5) + "O" + list(text("1")), &Delete{RelationID: 5, Old: Tuple{textValue("1")}}},
	{"truncate", "T" + u32(2) + "\x01" + u32(5) + u32(6), &Truncate{RelationIDs: []uint32{5, 6}}},
	{
		"message", "M\x01" + u64(9) + cstring("sync") + counted("a\x00b"),
		&LogicalMessage{Transactional: true, LSN: 9, Prefix: []byte("sync"), Content: []byte("a\x00b")},
	},
}

type gen = *rapid.Generator[string]

func oneOf(choices ...string) gen { return rapid.SampledFrom(choices) }

func concat(tag string, fields ...gen) gen {
	return rapid.Custom(func(t *rapid.T) string {
		wire := tag
		for _, field := range fields {
			wire += field.Draw(t, "field")
		}
		return wire
	})
}

func listOf(item gen) gen {
	return rapid.Map(rapid.SliceOf(item), func(items []string) string { return list(items...) })
}

// genMessage is the grammar of well-formed messages.
func genMessage() gen {
	var (
		id    = rapid.Map(rapid.Uint32(), u32)
		lsn   = rapid.Map(rapid.Uint64(), u64)
		when  = rapid.Map(rapid.Int64(), func(n int64) string { return u64(uint64(n)) })
		name  = rapid.Map(rapid.StringMatching(`[^\x00]*`), cstring)
		flag  = oneOf("\x00", "\x01")
		data  = rapid.Map(rapid.String(), counted)
		tuple = listOf(rapid.OneOf(oneOf("n", "u"), concat("t", data)))
	)
	return rapid.OneOf(
		concat("B", lsn, when, id),
		concat("C\x00", lsn, lsn, when),
		concat("O", lsn, name),
		concat("Y", id, name, name),
		concat("R", id, name, name, oneOf("d", "n", "f", "i"), listOf(concat("", flag, name, id, id))),
		concat("I", id, oneOf("N"), tuple),
		concat("U", id, oneOf("N"), tuple),
		concat("U", id, oneOf("K", "O"), tuple, oneOf("N"), tuple),
		concat("D", id, oneOf("K", "O"), tuple),
		concat("M", flag, lsn, name, data),
		rapid.Map(rapid.SliceOf(id), func(ids []string) string {
			return "T" + u32(uint32(len(ids))) + "\x00" + strings.Join(ids, "")
		}),
	)
}
