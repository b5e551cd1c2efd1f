package board

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pgrank/pgrank/internal/database"
)

// A Value is PostgreSQL's text for one, or NULL.
type Value struct {
	Text string
	Null bool
}

// parse reads a value as a person types it. The word NULL, in any case, is NULL. Text in single quotes
// is read as SQL would. Anything else stands for itself.
func parse(typed string) Value {
	trimmed := strings.TrimSpace(typed)
	if strings.EqualFold(trimmed, "null") {
		return Value{Null: true}
	}
	if last := len(trimmed) - 1; last > 0 && trimmed[0] == '\'' && trimmed[last] == '\'' {
		if inner := trimmed[1:last]; !strings.Contains(strings.ReplaceAll(inner, "''", ""), "'") {
			return Value{Text: strings.ReplaceAll(inner, "''", "'")}
		}
	}
	return Value{Text: typed}
}

// String returns what to type for the value. That is its text, unless the text would be read as something else.
func (v Value) String() string {
	if !v.Null && parse(v.Text) == v {
		return v.Text
	}
	return v.Literal()
}

// Literal writes the value as SQL would.
func (v Value) Literal() string {
	if v.Null {
		return "NULL"
	}
	return "'" + strings.ReplaceAll(v.Text, "'", "''") + "'"
}

// Values are those of an entry, a key or a partition.
type Values []Value

// String lists the values as SQL would. No two lists that differ have the same string.
func (values Values) String() string {
	var literals []string
	for _, v := range values {
		literals = append(literals, v.Literal())
	}
	return strings.Join(literals, ", ")
}

// Typed returns what to type for each value.
func (values Values) Typed() (typed []string) {
	for _, v := range values {
		typed = append(typed, v.String())
	}
	return typed
}

func (v Value) parameter() []byte {
	if v.Null {
		return nil
	}
	return append([]byte{}, v.Text...)
}

func isText(typed string) bool { return utf8.ValidString(typed) && !strings.Contains(typed, "\x00") }

// arguments reads a typed value for each column of the key or the partition, which `of` names.
func (b Board) arguments(ctx context.Context, of string, columns []Column, typed []string) (values Values, _ error) {
	if len(columns) == 0 && len(typed) > 0 {
		return nil, &InputError{fmt.Sprintf("index %q has no partitions", b.Name), "Give no value after its name"}
	} else if len(typed) != len(columns) {
		return nil, &InputError{
			fmt.Sprintf("the %s of index %q is (%s)", of, b.Name, Names(columns)),
			fmt.Sprintf("Give one value for each of those columns: %d, not %d", len(columns), len(typed)),
		}
	}
	for i, column := range columns {
		text := typed[i]
		if column.Category != "S" && column.Category != "E" { // only in a string or a label can a space count
			text = strings.TrimSpace(text)
		}
		value := parse(text)
		// The server reads a parameter even if the statement does not use it. So this can fail for no other reason.
		err := b.tx.Conn().PgConn().ExecParams(ctx, "SELECT", [][]byte{value.parameter()}, []uint32{column.OID}, nil, nil).Read().Err
		if err != nil && database.Refused(err) {
			cause, _ := database.CauseAndFix(err)
			return nil, &InputError{cause, fmt.Sprintf("Give a value of type %s for %s, or NULL", column.Type, column.Name)}
		} else if err != nil {
			return nil, fmt.Errorf("read the value for %s: %w", column.Name, err)
		}
		values = append(values, value)
	}
	return values, nil
}
