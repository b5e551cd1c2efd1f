package poll

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/logical"
)

// slack allows for a stamp that is rounded to seconds, or is taken from the application's clock just
// before its transaction begins.
const slack = 2 * time.Second

// An Offset says which rows of one table have been read. It is stored as JSON.
type Offset struct {
	Position string      `json:"position"` // for people
	LSN      logical.LSN `json:"LSN"`
	AsOf     time.Time   `json:"AsOf"`
	Snapshot snapshot    `json:"Snapshot"`         // all that it saw has been read
	Started  time.Time   `json:"Started,omitzero"` // the source's server; zero in an offset from the first release

	Floor *string   `json:"Floor"` // no row that is yet to be read has a stamp up to this; nil for no such stamp
	Next  candidate `json:"Next"`

	Unfinished *unfinished `json:"Unfinished,omitempty"`
}

// A candidate is a stamp that becomes the floor once every transaction that could write it, or a
// lesser one, has ended: those that had begun by a time, and those that had an ID by then. Anybody can
// see the latter, and they include prepared transactions.
type candidate struct {
	Stamp *string   `json:"Stamp"`
	Seen  time.Time `json:"Seen"`
	XID   uint64    `json:"XID"`
}

// An unfinished poll has read its rows up to a place in the table. Those that it has yet to read
// either stay where they are, or are written again and fall to the next poll.
type unfinished struct {
	Place string `json:"Place"`
	File  uint32 `json:"File"` // of the table; another has other places
	Then  Offset `json:"Then"`
}

// Offsets has one for each input of an index. They are of one moment.
type Offsets []Offset

// stored is how offsets are written: as the first, with the others inside it.
type stored struct {
	Offset
	Others []Offset `json:"Others,omitempty"`
}

// Decode reads what [Offsets.Encode] wrote.
func Decode(text []byte) (Offsets, error) {
	var s stored
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, fmt.Errorf("read the offset: %w", err)
	}
	return append(Offsets{s.Offset}, s.Others...), nil
}

// Encode returns the offsets as JSON.
func (offsets Offsets) Encode() []byte {
	offsets = slices.Clone(offsets)
	for i, o := range offsets {
		offsets[i].Position = strconv.FormatUint(o.Snapshot.Xmin, 10)
		if o.Floor != nil {
			offsets[i].Position += ", past " + *o.Floor
		}
	}
	text, _ := json.Marshal(stored{offsets[0], offsets[1:]}) // no field can fail
	return text
}

// First returns the offsets of an index that has been filled from the snapshot.
func (m Moment) First(ctx context.Context, sources []*scan.Side) (offsets Offsets, _ error) {
	for _, source := range sources {
		o := Offset{LSN: m.LSN, AsOf: m.AsOf, Snapshot: m.snapshot, Started: m.started}
		err := source.Read(ctx, func() (err error) {
			if o.Floor, err = source.Latest(ctx, m.Horizon.Add(-slack)); err == nil {
				o.Next, err = m.nominate(ctx, source)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		offsets = append(offsets, o)
	}
	return offsets, nil
}

// following returns the offset that a poll from o leads to.
func (m Moment) following(ctx context.Context, source *scan.Side, o Offset) (_ Offset, err error) {
	o.LSN, o.AsOf, o.Snapshot, o.Started, o.Unfinished = max(o.LSN, m.LSN), m.AsOf, m.snapshot, m.started, nil
	if m.snapshot.Xmin >= o.Next.XID && m.Horizon.After(o.Next.Seen.Add(slack)) {
		o.Floor = o.Next.Stamp
		o.Next, err = m.nominate(ctx, source)
	}
	return o, err
}

func (m Moment) nominate(ctx context.Context, source *scan.Side) (candidate, error) {
	stamp, err := source.Latest(ctx, m.AsOf)
	return candidate{Stamp: stamp, Seen: m.taken, XID: m.nextXID}, err
}

// Since bounds the rows that the snapshot sees and o has not read.
//
// They were written by transactions that had not ended then and have now, or by their
// subtransactions, whose IDs are later. So one that stays open for long costs nothing until it ends.
func (m Moment) Since(o Offset) scan.Since {
	first := o.Snapshot.Xmax
	for _, xid := range append([]uint64{o.Snapshot.Xmin}, o.Snapshot.Open...) {
		if !slices.Contains(m.snapshot.Open, xid) {
			first = min(first, xid)
		}
	}
	if m.nextXID-first >= math.MaxInt32 { // too long ago for 32 bits to tell
		return scan.Since{Stamp: o.Floor}
	}
	return scan.Since{XID: new(uint32(first)), Stamp: o.Floor}
}
