// Package manage carries out what a user asks of an installation, for the package rank and for the commands.
//
// Each method of a [Manager] opens its own connections, and is safe to repeat. None prints anything, and
// none waits for a lock for so long that an application queues behind it.
package manage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/sql"
)

// A Manager knows where an installation's servers are, and whom to tell what it does there.
type Manager struct {
	database.Addresses
	Redis  *keyspace.Server // nil for none
	Log    *slog.Logger
	Notify func(Notice)
}

// A Notice is a warning, or a step that was taken.
type Notice struct {
	Warning bool
	Message string
	Hint    string // what to do about it; may be empty
}

func (m Manager) tell(format string, arguments ...any) {
	m.Notify(Notice{Message: fmt.Sprintf(format, arguments...)})
}

func (m Manager) warn(format string, arguments ...any) {
	m.Notify(Notice{Warning: true, Message: fmt.Sprintf(format, arguments...)})
}

// A Session is the connections of one request.
type Session struct {
	database.Pair                  // with no Source in [Manager.WithTarget]
	Installed     sql.Installation // in the target, which may be nothing

	manager Manager
}

// WithTarget runs work that needs only the target.
func (m Manager) WithTarget(ctx context.Context, work func(*Session) error) error {
	target, err := m.Target.Connect(ctx)
	if err != nil {
		return err
	}
	defer database.Close(target)
	installed, err := sql.Adopt(ctx, target)
	if err != nil {
		return err
	}
	return work(&Session{database.Pair{Target: target}, installed, m})
}

// withSource runs work that needs the source too.
func (m Manager) withSource(ctx context.Context, work func(*Session) error) error {
	return m.WithTarget(ctx, func(s *Session) (err error) {
		if s.Source, err = m.Source.Connect(ctx); err != nil {
			return err
		}
		defer database.Close(s.Source)
		return work(s)
	})
}

// WithFollowed runs work that would mislead, or leave a slot behind, if the source were another database.
func (m Manager) WithFollowed(ctx context.Context, work func(*Session) error) error {
	return m.withSource(ctx, func(s *Session) error {
		if err := admin.CheckSource(ctx, m.Log, s.Pair); err != nil {
			return err
		}
		return work(s)
	})
}

// withoutDaemon fails if a daemon is running, and keeps one from starting until work has ended.
func (m Manager) withoutDaemon(ctx context.Context, work func(*Session) error) error {
	return m.withSource(ctx, func(s *Session) error {
		if err := s.excludeDaemon(ctx); err != nil {
			return err
		}
		return work(s)
	})
}

// excludeDaemon fails if a daemon is running, and keeps one from starting until the session ends.
func (s *Session) excludeDaemon(ctx context.Context) error {
	locked, err := admin.TryLock(ctx, s.Target)
	if err == nil && !locked {
		return errors.New("a daemon is running for this target.\nStop it first")
	}
	return err
}
