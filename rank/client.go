package rank

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
)

// Config says where an installation is. An address is a URL or a list of libpq's keywords, which libpq's
// environment variables complete. It must lead directly to PostgreSQL, and not to a pooler.
type Config struct {
	Source string // the database that has the tables
	Target string // the database that holds the indexes; empty means the source

	// Logger is told if the source has replaced the one that was followed. Nil means [slog.Default].
	Logger *slog.Logger
	// OnNotice gets each notice, on the goroutine of the call that caused it. Nil sends notices to Logger.
	OnNotice func(Notice)
}

// A Notice is a warning, such as one about a costly definition, or a step that a call took, such as dropping the slot.
// It can quote a name or a server, so escape it before it reaches a terminal.
type Notice struct {
	Warning bool
	Message string
	Hint    string // what to do about it; may be empty
}

// A Client manages the indexes of one target. It is safe for concurrent use. Each call opens its own
// connections and closes them, so a Client needs no closing.
//
// Its methods take an index's name as [Client.List] gives it, or as SQL would write it.
type Client struct{ manager manage.Manager }

// NewClient fails only if it cannot read an address. It does not connect.
func NewClient(config Config) (*Client, error) {
	source, err := database.Parse("source", config.Source)
	if err != nil {
		return nil, err
	}
	target := source
	if config.Target != "" {
		if target, err = database.Parse("target", config.Target); err != nil {
			return nil, err
		}
	}
	logger, onNotice := cmp.Or(config.Logger, slog.Default()), config.OnNotice
	if onNotice == nil {
		onNotice = func(n Notice) { logNotice(logger, n) }
	}
	return &Client{manage.Manager{
		Addresses: database.Addresses{Source: source, Target: target},
		Log:       logger,
		Notify:    func(n manage.Notice) { onNotice(Notice(n)) },
	}}, nil
}

func logNotice(logger *slog.Logger, n Notice) {
	write := logger.Info
	if n.Warning {
		write = logger.Warn
	}
	write("notice from pgrank", "message", n.Message, "hint", n.Hint)
}

// Create records an index and returns its name. The daemon then builds it, which [Client.Wait] can wait for.
// It can fail with [ErrRefused].
func (c *Client) Create(ctx context.Context, d Definition) (string, error) {
	defined, err := c.Define(ctx, d)
	return defined.Name, err
}

// Define is [Client.Create], and also says whether the index was created, left alone or is being replaced.
func (c *Client) Define(ctx context.Context, d Definition) (Defined, error) {
	var defined Defined
	var warnings []manage.Notice
	_, err := c.manager.Define(ctx, d.Polled(), func(source *pgx.Conn, tx pgx.Tx) (_ string, err error) {
		var id string
		if defined, id, err = define(ctx, source, tx, d); err == nil && defined.Outcome != Unchanged {
			warnings, err = costWarnings(ctx, tx.Conn(), id)
		}
		return defined.Name, err
	})
	if err != nil {
		return Defined{}, err
	}
	for _, warning := range warnings {
		c.manager.Notify(warning)
	}
	return defined, nil
}

// Drop drops an index and its link on the source, and unpublishes its table unless that is still needed.
// If no daemon is running and nothing is left to stream, it drops the slot too. It tries for up to a minute
// while the index is locked, and lets readers pass meanwhile. It can fail with [ErrNotInstalled] or [ErrNotFound].
func (c *Client) Drop(ctx context.Context, name string) error {
	return c.manager.DropIndex(ctx, name, false)
}

// DropIfExists is [Client.Drop], but succeeds if there is no such index. It finishes a drop that was interrupted.
func (c *Client) DropIfExists(ctx context.Context, name string) error {
	return c.manager.DropIndex(ctx, name, true)
}

// Grant lets a role of the target read an index. It can fail with [ErrNotInstalled] or [ErrNotFound].
func (c *Client) Grant(ctx context.Context, name, role string) error {
	return c.changeAccess(ctx, `SELECT pgrank.grant_index($1, $2)`, name, role)
}

// Revoke undoes [Client.Grant].
func (c *Client) Revoke(ctx context.Context, name, role string) error {
	return c.changeAccess(ctx, `SELECT pgrank.revoke_index($1, $2)`, name, role)
}

func (c *Client) changeAccess(ctx context.Context, statement, name, role string) error {
	return c.manager.WithConsumer(ctx, catalog.Index, name, func(s *manage.Session, index catalog.Consumer) error {
		_, err := s.Target.Exec(ctx, statement, index.Name, role)
		return err
	})
}

// Rebuild asks the daemon to compare an index with its table and repair it, and does not wait for that.
// The index goes on answering meanwhile. It can fail with [ErrNotInstalled] or [ErrNotFound].
func (c *Client) Rebuild(ctx context.Context, name string) error {
	return c.manager.Rebuild(ctx, catalog.Index, name)
}
