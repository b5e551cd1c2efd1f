package poll

import "strings"

// A lineage says whose history a moment is from. It is stored as system/timeline/database.
type lineage struct {
	system, database string
	timeline         string // empty if the source does not tell
}

func parseLineage(text string) (l lineage) {
	l.system, text, _ = strings.Cut(text, "/")
	l.timeline, l.database, _ = strings.Cut(text, "/")
	return l
}

func (l lineage) String() string { return l.system + "/" + l.timeline + "/" + l.database }

// Follows reports whether the moment can be a later one of the history that an index has read, as
// far as the offset.
func (m Moment) Follows(indexLineage string, o Offset) bool {
	was, is := parseLineage(indexLineage), parseLineage(m.Lineage)
	timelinesKnown := was.timeline != "" && is.timeline != ""
	switch {
	case was.system != is.system, was.database != is.database, m.nextXID < o.Snapshot.Xmax:
		return false
	case timelinesKnown && was.timeline != is.timeline, m.atWALEnd && m.LSN < o.LSN:
		return false
	case timelinesKnown && m.atWALEnd:
		return true
	}
	// A restore or a failover may be hidden, but either leaves us with a server that started at another time.
	return o.Started.IsZero() || o.Started.Equal(m.started)
}

// SeesRestores reports whether the source tells enough for a restore to be told from a restart.
func (m Moment) SeesRestores() bool { return m.atWALEnd && parseLineage(m.Lineage).timeline != "" }
