package stream

import (
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/logical"
)

// A consumer is one index or cache, as a stream feeds it.
type consumer struct {
	recomputes    bool // see [catalog.Consumer]
	transactional bool // see [Writer]

	// These belong to its lane.
	claim   *catalog.Claim
	writer  Writer
	commits int
	took    time.Duration // its part of the latest transaction
	overdue bool          // that was longer than the others in its lane were to wait

	// These are under the backlog's lock.
	tables    []*table    // one for each input
	arrivedIn *queue      // that it has been moved to, until that queue is next taken
	from      logical.LSN // it has all that committed before this
	last      commit      // before from, if that is known
	awaited   bool        // the stream starts before last, and has yet to bring it again
	read      int         // changes since the folders were last taken
	xids      []uint32    // of their transactions
	folded    logical.LSN // the commit of the latest change
	broken    error       // why it cannot follow the stream; nil while it can
}

// A commit tells a transaction from any that another history has in its place.
type commit struct {
	lsn logical.LSN
	at  time.Time
}

// newConsumer returns a consumer for a stream from start, which may send again what the writer has had.
func newConsumer(writer Writer, start logical.LSN) *consumer {
	claim := writer.Claimed()
	return &consumer{
		recomputes: claim.Recomputes, transactional: writer.Transactional(),
		claim: claim, writer: writer, tables: newTables(claim.Consumer), from: claim.Position,
		last: commit{claim.LastCommit, claim.LastCommitAt}, awaited: claim.LastCommit != 0 && claim.LastCommit >= start,
	}
}

// shares reports whether the consumer may be in a lane with others. One that runs a whole query would hold them up.
func (c *consumer) shares() bool { return c.transactional && !c.recomputes }

// size is that of the changes that have yet to be taken, in bytes.
func (c *consumer) size() int {
	size := 4 * len(c.xids)
	for _, t := range c.tables {
		size += t.folder.Size()
	}
	return size
}

// take empties the folders.
func (c *consumer) take() share {
	s := share{consumer: c, read: c.read, xids: c.xids, broken: c.broken}
	for _, t := range c.tables {
		s.changes, s.described = append(s.changes, t.folder.Take()), append(s.described, t.described)
		t.described = nil
	}
	c.read, c.xids, c.arrivedIn = 0, nil, nil
	return s
}

// recognize follows the stream to a position, with the latest commit on the way there. Whatever the stream
// sends again must end as it did before. If not, the source was restored from a copy of its files.
func (c *consumer) recognize(position logical.LSN, latest commit) {
	if latest.lsn == c.last.lsn && latest.at.Equal(c.last.at) {
		c.awaited = false
	}
	if c.awaited && position > c.last.lsn || c.last.lsn != 0 && c.last.lsn < latest.lsn && latest.lsn < c.from {
		c.broken = catalog.ErrOtherSource
	}
}

// wants reports whether the changes that a transaction made to a relation are for one of the consumer's tables.
func (c *consumer) wants(t *table, oid uint32, commit logical.LSN, xid uint32) bool {
	return commit >= c.from && c.broken == nil && t.includes(oid) && (t.has == nil || !t.has(xid))
}
