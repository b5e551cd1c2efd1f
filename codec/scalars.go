package codec

import (
	"database/sql/driver"
	"encoding"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"time"
)

var (
	errNoFit    = errors.New("the value does not fit. Use a wider type, or a string")
	errInfinite = errors.New("the value is not a finite time. Use a string or a sql.Scanner")
)

// scalarSetter returns nil unless t is a boolean, a number or a uuid, and suits the column.
func scalarSetter(t reflect.Type, from *dataType) setter {
	whole := from.kind == kindInteger || from.kind == kindNumeric || from.name == "oid"
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool && from.kind == kindBoolean:
		return setBool
	case zero.CanInt() && whole:
		return setInt
	case zero.CanUint() && whole:
		return setUint
	case zero.CanFloat() && (whole || from.kind == kindFloat):
		return setFloat
	case t.Kind() == reflect.Array && t.ConvertibleTo(reflect.TypeFor[[16]byte]()) && from.name == "uuid":
		return setUUID
	}
	return nil
}

func setString(v reflect.Value, c cell) error {
	v.SetString(c.text)
	return nil
}

func setBool(v reflect.Value, c cell) error {
	truth, err := parseBoolean(c.text)
	v.SetBool(truth)
	return err
}

// wholePart drops a numeric's fraction if it is all zeros.
func wholePart(text string) string {
	if whole, fraction, found := strings.Cut(text, "."); found && strings.Trim(fraction, "0") == "" {
		return whole
	}
	return text
}

func setInt(v reflect.Value, c cell) error {
	n, err := strconv.ParseInt(wholePart(c.text), 10, 64)
	if err != nil || v.OverflowInt(n) {
		return errNoFit
	}
	v.SetInt(n)
	return nil
}

func setUint(v reflect.Value, c cell) error {
	n, err := strconv.ParseUint(wholePart(c.text), 10, 64)
	if err != nil || v.OverflowUint(n) {
		return errNoFit
	}
	v.SetUint(n)
	return nil
}

func setFloat(v reflect.Value, c cell) error {
	f, err := strconv.ParseFloat(c.text, v.Type().Bits())
	if err != nil {
		return errNoFit
	}
	v.SetFloat(f)
	return nil
}

func setTime(v reflect.Value, c cell) error {
	t, _, ok := parseTime(c.text)
	if !ok {
		return errInfinite
	}
	*v.Addr().Interface().(*time.Time) = t
	return nil
}

func setUUID(v reflect.Value, c cell) error {
	u, ok := parseUUID(c.text)
	if !ok {
		return errMalformed
	}
	binary.BigEndian.PutUint64(v.Bytes(), u[0])
	binary.BigEndian.PutUint64(v.Bytes()[8:], u[1])
	return nil
}

func setUnmarshaled(v reflect.Value, c cell) error {
	v.SetZero()
	return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(c.text))
}

func bytesSetter(k kind) setter {
	return func(v reflect.Value, c cell) error {
		content, err := cellBytes(k, c.text)
		v.SetBytes(content)
		return err
	}
}

func cellBytes(k kind, text string) ([]byte, error) {
	if k != kindBytea {
		return []byte(text), nil
	}
	digits, isHex := strings.CutPrefix(text, `\x`)
	content, err := hex.DecodeString(digits)
	if !isHex || err != nil {
		return nil, errMalformed
	}
	return content, nil
}

// driverValue is what a driver of database/sql would pass to a Scanner.
func driverValue(k kind, c cell) (driver.Value, error) {
	switch {
	case c.null:
		return nil, nil
	case k == kindBoolean:
		return parseBoolean(c.text)
	case k == kindBytea || k == kindJSON:
		return cellBytes(k, c.text)
	case k == kindInteger:
		if n, err := strconv.ParseInt(c.text, 10, 64); err == nil {
			return n, nil
		}
	case k == kindFloat:
		if f, err := strconv.ParseFloat(c.text, 64); err == nil {
			return f, nil
		}
	case k.instant():
		if t, _, finite := parseTime(c.text); finite {
			return t, nil
		}
	}
	return c.text, nil
}
