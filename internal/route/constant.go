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

// bytesOf returns a constant as the server has it in memory, or nil if it is NULL or in an unknown form.
func (f *facts) bytesOf(constant *node) (bytes []byte) {
	for _, item := range constant.get("bytes").items() {
		b, _ := strconv.Atoi(item.word) // signed on some platforms
		bytes = append(bytes, byte(b))
	}
	if !f.LittleEndian || len(bytes) < 4 {
		return nil
	}
	return bytes
}

// isInfinity holds for a date or a time that is later or earlier than any other.
func (f *facts) isInfinity(n *node) bool {
	switch bytes, name := f.bytesOf(n), f.Types[n.oid("consttype")].Name; {
	case name == "date" && bytes != nil:
		return slices.Contains([]int32{math.MinInt32, math.MaxInt32}, int32(binary.LittleEndian.Uint32(bytes)))
	case strings.HasPrefix(name, "timestamp with") && len(bytes) == 8:
		return slices.Contains([]int64{math.MinInt64, math.MaxInt64}, int64(binary.LittleEndian.Uint64(bytes)))
	}
	return false
}

// literal quotes a constant of one of the types that bounds are made of.
func (f *facts) literal(n *node) (string, bool) {
	bytes := f.bytesOf(n)
	if bytes == nil {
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
