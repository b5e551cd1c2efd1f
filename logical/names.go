package logical

import (
	"errors"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
)

var slotName = regexp.MustCompile(`^[a-z0-9_]{1,63}$`)

// checkSlotName applies the server's rule, which the server itself applies only
// after cutting a long name down to what may be another slot's.
func checkSlotName(name string) error {
	if !slotName.MatchString(name) {
		return errors.New("a slot's name must be 1 to 63 lower-case letters, digits and underscores")
	}
	return nil
}

func quoteIdentifier(name string) string { return pgx.Identifier{name}.Sanitize() }

// quoteLiteral quotes for commands that take no parameters. A backslash is
// never special in the replication grammar.
func quoteLiteral(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
