package database

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/database/pinning"
	"github.com/pgrank/pgrank/internal/failure"
)

// SQLSTATE codes, named as in PostgreSQL's errcodes.txt.
const (
	UnableToConnect            = "08001"
	protocolViolation          = "08P01"
	invalidBytes               = "22021"
	untranslatable             = "22P05"
	UniqueViolation            = "23505"
	AdminShutdown              = "57P01"
	InsufficientResources      = "53" // the class
	DeadlockDetected           = "40P01"
	InsufficientPrivilege      = "42501"
	UndefinedTable             = "42P01"
	UndefinedObject            = "42704"
	ConfigurationLimitExceeded = "53400"
	ObjectInUse                = "55006"
	LockNotAvailable           = "55P03"
	QueryCanceled              = "57014"
	NoDataFound                = "P0002"
	DataCorrupted              = "XX001"
)

// Refused reports whether a server turned down what was asked of it, as opposed to being away,
// busy or short of something. Asking again will not help until somebody acts.
func Refused(err error) bool {
	if _, lost := errors.AsType[*pinning.LostError](err); lost {
		return true
	}
	return failure.OfSQLState(SQLState(err)) != failure.Retry
}

// CauseAndFix returns the text of err, in which a server's error is just its message, and that
// error's hint. Its detail is left out, since that can hold a whole row.
func CauseAndFix(err error) (cause, fix string) {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err.Error(), ""
	}
	if fix = pgErr.Hint; fix == "" && (pgErr.Code == invalidBytes || pgErr.Code == untranslatable) {
		fix = "A value has a byte or a character that cannot be converted to or from UTF-8. Correct the value, or do without its column."
	}
	return strings.ReplaceAll(err.Error(), pgErr.Error(), pgErr.Message), fix
}

// Explain returns the cause of err and then, on a line of its own, the fix.
func Explain(err error) string {
	cause, fix := CauseAndFix(err)
	return strings.TrimSpace(cause + "\n" + fix)
}

// OneLine is [Explain] with the fix as a further sentence.
func OneLine(err error) string {
	return strings.NewReplacer(".\n", ". ", "\n", ". ").Replace(Explain(err))
}
