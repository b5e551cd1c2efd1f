package database

import (
	"context"
	_ "embed" // for the query
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/database/pinning"
)

//go:embed session.sql
var sessionSQL string

var (
	// reading are the pinned settings, besides search_path, that change what a user's SQL means.
	reading = []string{"array_nulls", "datestyle", "intervalstyle", "lc_monetary", "standard_conforming_strings", "transform_null_equals", "xmloption"}
	// printing are those that change how the server prints an expression.
	printing = []string{"bytea_output", "datestyle", "extra_float_digits", "intervalstyle", "lc_monetary", "search_path", "standard_conforming_strings", "timezone"}
	// encodingErrors are untranslatable_character and character_not_in_repertoire.
	encodingErrors = []string{"22P05", "22021"}
)

// A connection's custom data holds its [Session] under sessionKey, or a [recentSession] that was read on another.
const sessionKey = "pgrank session"

// sessionLifetime spares a new connection to those who ask every second, as the retries of a failed index do.
const sessionLifetime = 10 * time.Second

type recentSession struct {
	Session
	read time.Time
}

// A Session is what decides how the user's own sessions read SQL.
type Session struct {
	Schemas    []string          `json:"schemas"` // of the search_path
	Settings   map[string]string `json:"settings"`
	MoneyScale int               `json:"money_scale"`
}

// ConnectAsUser opens a connection that looks names up in the user's own search_path, and passes
// the server's warnings to warn.
func (a Address) ConnectAsUser(ctx context.Context, warn func(*pgconn.Notice)) (*pgx.Conn, error) {
	config := a.pin(pinnedForUser())
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { warn(notice) }
	conn, err := a.connect(ctx, config)
	if err != nil {
		return nil, err
	}
	// The other pinned settings have arrived, so no pooler will pass these on.
	session, err := readSession(ctx, conn)
	if err == nil {
		err = setPinned(ctx, conn, reading, false)
	}
	if err != nil {
		Close(conn)
		return nil, err
	}
	conn.PgConn().CustomData()[sessionKey] = session
	return conn, nil
}

// UserSession returns the settings that conn would have if pgrank had pinned none. A pinned setting
// hides the server's default, so for a connection of [Address.Connect]'s it briefly opens another.
func UserSession(ctx context.Context, conn *pgx.Conn) (Session, error) {
	switch known := conn.PgConn().CustomData()[sessionKey].(type) {
	case Session:
		return known, nil
	case recentSession:
		if time.Since(known.read) < sessionLifetime {
			return known.Session, nil
		}
	}
	config := conn.Config()
	if !unpin(config) {
		return readSession(ctx, conn)
	}
	pinning.Pin(&config.Config, pinnedForUser())
	other, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return Session{}, fmt.Errorf("connect to read the default settings: %w", err)
	}
	defer Close(other)
	session, err := readSession(ctx, other)
	if err == nil {
		conn.PgConn().CustomData()[sessionKey] = recentSession{session, time.Now()}
	}
	return session, err
}

// Qualifying runs work in a transaction where a user's connection prints names and values as
// [Address.Connect]'s does, each name with its schema.
func Qualifying(ctx context.Context, conn *pgx.Conn, work func() error) error {
	return pgx.BeginFunc(ctx, conn, func(pgx.Tx) error {
		if err := setPinned(ctx, conn, printing, true); err != nil {
			return err
		}
		return work()
	})
}

func pinnedForUser() map[string]string {
	settings := maps.Clone(pinned)
	maps.DeleteFunc(settings, func(name, _ string) bool { return name == "search_path" || slices.Contains(reading, name) })
	return settings
}

// unpin takes the pinned settings out of config, and reports whether it had them.
func unpin(config *pgx.ConnConfig) bool {
	ours := pgconn.Config{RuntimeParams: map[string]string{}}
	pinning.Pin(&ours, pinned)
	options, found := strings.CutSuffix(config.RuntimeParams["options"], ours.RuntimeParams["options"])
	if !found {
		return false
	}
	maps.DeleteFunc(config.RuntimeParams, func(name, _ string) bool { return pinned[name] != "" })
	config.RuntimeParams["options"] = options
	config.AfterConnect = nil // which would miss them
	return true
}

func readSession(ctx context.Context, conn *pgx.Conn) (session Session, err error) {
	result := conn.PgConn().ExecParams(ctx, sessionSQL, nil, nil, nil, nil).Read()
	if refusal, ok := errors.AsType[*pgconn.PgError](result.Err); ok && slices.Contains(encodingErrors, refusal.Code) {
		// The database's encoding lacks the currency sign, so the user's sessions cannot use money at all.
		if err := setPinned(ctx, conn, []string{"lc_monetary"}, false); err != nil {
			return Session{}, err
		}
		result = conn.PgConn().ExecParams(ctx, sessionSQL, nil, nil, nil, nil).Read()
	}
	if result.Err != nil {
		return Session{}, fmt.Errorf("read the default settings: %w", result.Err)
	}
	err = json.Unmarshal(result.Rows[0][0], &session)
	return session, err
}

// setPinned gives some settings their pinned values: for the transaction if local, or else for the session.
func setPinned(ctx context.Context, conn *pgx.Conn, names []string, local bool) error {
	const query = `
		SELECT pg_catalog.set_config(name, pg_catalog.jsonb_extract_path_text($1, name), $3)
		FROM pg_catalog.unnest($2::pg_catalog.text[]) name`

	values, err := json.Marshal(pinned)
	if err == nil {
		_, err = conn.Exec(ctx, query, string(values), names, local)
	}
	if err != nil {
		return fmt.Errorf("pin the session's settings: %w", err)
	}
	return nil
}
