package route

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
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
	case n.is("COERCEVIAIO"):
		sql, ok = f.constant(n.get("arg"))
		name := f.Types[n.oid("resulttype")].Name
		return sql + "::" + name, ok && (name == "text" || name == "interval" || slices.Contains(rangeTypes, name))
	case isScalar(n):
		return f.constant(onlyExpression(n.get("subselect")))
	}
	called, ok := f.called(n)
	opening := called.opening()
	if isMinMax(n) {
		if opening, ok = "least(", true; n.number("op") == minMaxGreatest {
			opening = "greatest("
		}
	}
	var arguments []string
	for _, argument := range n.get("args").items() {
		sql, written := f.constant(argument)
		arguments, ok = append(arguments, sql), ok && written
	}
	return opening + strings.Join(arguments, ", ") + ")", ok
}

func (f *facts) isConstant(n *node) bool {
	_, ok := f.constant(n)
	return ok
}

// onlyExpression returns the output of a SELECT that has no other clause, or else nil.
func onlyExpression(query *node) *node {
	clauses := []string{"rtable", "cteList", "groupClause", "groupingSets", "havingQual", "sortClause", "windowClause"}
	if isLimited(query) || query.get("jointree").get("quals") != nil ||
		slices.ContainsFunc(clauses, func(clause string) bool { return query.get(clause) != nil }) {
		return nil
	}
	return query.get("targetList").nth(1).get("expr")
}

// hasUnstableArgument reports whether the clock or a setting may change what a call is given.
func (f *facts) hasUnstableArgument(n *node) bool {
	return n.get("args").any(func(part *node) bool {
		called, known := f.called(part)
		return isClock(part) || part.is("COERCEVIAIO") || known && !called.Immutable
	})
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
	case name == "numeric" && order.Uint32(bytes) == uint32(len(bytes))<<2:
		return numericLiteral(bytes[4:])
	case name == "date":
		return timeLiteral(int64(int32(order.Uint32(bytes)))*24*60*60, 0)
	case strings.HasPrefix(name, "timestamp with") && len(bytes) == 8:
		microseconds := int64(order.Uint64(bytes))
		return timeLiteral(microseconds/1e6, microseconds%1e6)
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

// timeLiteral takes the time since the year 2000 began. A type with no zone, or no time of day, ignores those parts.
func timeLiteral(seconds, microseconds int64) (string, bool) {
	start := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	at := time.Unix(start.Unix()+seconds, microseconds*1000).UTC()
	return at.Format("'2006-01-02 15:04:05.000000-07'"), 1 <= at.Year() && at.Year() <= 9999
}

// numericLiteral reads the short form of a numeric, which all but huge, tiny and special values have: a header, and
// then digits in base 10,000. The header has the sign, the scale and the weight of the first digit.
func numericLiteral(bytes []byte) (string, bool) {
	if len(bytes) < 2 || bytes[1]>>6 != 0b10 {
		return "", false
	}
	header := int(binary.LittleEndian.Uint16(bytes))
	negative, scale, weight := header&0x2000 != 0, header>>7&0x3f, header&0x3f-header&0x40
	digits := "0"
	for rest := bytes[2:]; len(rest) >= 2; rest = rest[2:] {
		digits += fmt.Sprintf("%04d", binary.LittleEndian.Uint16(rest))
		weight--
	}
	number, ok := new(big.Rat).SetString(fmt.Sprintf("%s.0e%d", digits, 4*(weight+1)))
	if !ok {
		return "", false
	} else if negative {
		number.Neg(number)
	}
	return "'" + number.FloatString(scale) + "'", true
}
