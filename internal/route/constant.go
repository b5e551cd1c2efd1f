package route

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// clockMark stands for the clock in SQL. No literal can hold it.
const clockMark = "\x00"

// constant returns the SQL of an expression that reads no row, or false if it has no way to write that.
func (f *facts) constant(n *node) (sql string, ok bool) {
	switch {
	case isClock(n):
		return clockMark, true
	case n.is("CONST"):
		sql, ok = f.literal(n)
		return sql + "::" + f.Types[n.oid("consttype")].Name, ok
	case n.is("NAMEDARGEXPR"):
		sql, ok = f.constant(n.get("arg"))
		return `"` + n.text("name") + `" => ` + sql, ok
	}
	called, ok := f.called(n)
	var arguments []string
	for _, argument := range n.get("args").items() {
		sql, written := f.constant(argument)
		arguments, ok = append(arguments, sql), ok && written
	}
	return called.opening() + strings.Join(arguments, ", ") + ")", ok
}

// called returns the function behind a call or an operator, if that is one of PostgreSQL's own.
func (f *facts) called(n *node) (called function, ok bool) {
	if n.is("OPEXPR") {
		called, ok = f.Functions[n.oid("opfuncid")]
	} else if n.is("FUNCEXPR") && !n.flag("funcvariadic") {
		called, ok = f.Functions[n.oid("funcid")]
	}
	return called, ok
}

func (f function) opening() string { return `pg_catalog."` + f.Name + `"(` }

// literal quotes a constant, which the tree has as the bytes in the server's memory.
func (f *facts) literal(n *node) (string, bool) {
	var bytes []byte
	for _, item := range n.get("bytes").items() {
		b, _ := strconv.Atoi(item.word) // signed on some platforms
		bytes = append(bytes, byte(b))
	}
	if !f.LittleEndian || len(bytes) < 4 {
		return "", false
	}
	order := binary.LittleEndian
	switch name := f.Types[n.oid("consttype")].Name; {
	case name == "smallint":
		return fmt.Sprintf("'%d'", int16(order.Uint16(bytes))), true
	case name == "integer":
		return fmt.Sprintf("'%d'", int32(order.Uint32(bytes))), true
	case name == "bigint" && len(bytes) == 8:
		return fmt.Sprintf("'%d'", int64(order.Uint64(bytes))), true
	case name == "double precision" && len(bytes) == 8:
		return fmt.Sprintf("'%v'", math.Float64frombits(order.Uint64(bytes))), true
	case name == "interval" && len(bytes) == 16:
		microseconds, days, months := int64(order.Uint64(bytes)), int32(order.Uint32(bytes[8:])), int32(order.Uint32(bytes[12:]))
		finite := microseconds != math.MaxInt64 && microseconds != math.MinInt64
		return fmt.Sprintf("'%+d months %+d days %+d seconds %+d microseconds'", months, days, microseconds/1e6, microseconds%1e6), finite
	case name == "text" && order.Uint32(bytes) == uint32(len(bytes))<<2: // its header has its length
		plain := !slices.ContainsFunc(bytes[4:], func(b byte) bool { return b < ' ' || b > '~' || b == '\'' || b == '\\' })
		return "'" + string(bytes[4:]) + "'", plain
	}
	return "", false
}
