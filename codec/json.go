package codec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// AppendJSON appends the row that value stands for to dst, as one line of JSON that equals
// to_jsonb(row) in UTC when both are read as jsonb. Key is as for [Pattern.Decode].
func (p *Pattern) AppendJSON(dst []byte, key []string, value []byte) ([]byte, error) {
	u, err := p.unpack(key, value)
	if err != nil {
		return dst, err
	}
	defer u.release()
	object, err := appendObject(dst, p.fields, u.cells)
	if err != nil {
		return dst, fmt.Errorf("write a row as JSON: %w", err)
	}
	return object, nil
}

// CheckJSON reports a column on which [Pattern.AppendJSON] will fail: one whose type has its own
// cast to json, other than hstore's. Such a column still packs, decodes and scans as text.
func (p *Pattern) CheckJSON() error {
	for _, f := range p.fields {
		if f.typ.cast != "" {
			return fmt.Errorf("column %q: %w", f.name, castError(f.typ.cast))
		}
	}
	return nil
}

func castError(name string) error {
	return fmt.Errorf(`only the server can run the cast of %s to json. `+
		`Leave the column out, or change the type's "kind" in the pattern to "text" to get a string`, name)
}

func appendObject(dst []byte, fields []field, cells []cell) (_ []byte, err error) {
	dst = append(dst, '{')
	for i, f := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = f.typ.appendJSON(append(dst, f.label...), cells[i]); err != nil {
			return nil, fmt.Errorf("%q: %w", f.name, err)
		}
	}
	return append(dst, '}'), nil
}

func (t *dataType) appendJSON(dst []byte, c cell) ([]byte, error) {
	if c.null {
		return append(dst, "null"...), nil
	}
	switch t.kind {
	case kindBoolean:
		truth, err := parseBoolean(c.text)
		return strconv.AppendBool(dst, truth), err
	case kindInteger, kindFloat, kindNumeric:
		if isJSONNumber(c.text) { // NaN and the infinities are strings
			return append(dst, c.text...), nil
		}
	case kindTimestamp, kindTimestampTZ:
		return appendJSONTimestamp(dst, c.text), nil
	case kindJSON:
		compact := bytes.NewBuffer(dst)
		if json.Compact(compact, []byte(c.text)) != nil {
			return nil, errMalformed
		}
		return compact.Bytes(), nil
	case kindArray, kindVector, kindComposite:
		return t.appendParts(dst, c.text)
	case kindHstore:
		return appendHstore(dst, c.text)
	case kindCast:
		return nil, castError(t.name)
	}
	return appendJSONString(dst, c.text), nil
}

func (t *dataType) appendParts(dst []byte, text string) ([]byte, error) {
	parts, err := t.parts(text)
	if err != nil {
		return nil, err
	}
	if t.kind == kindComposite {
		return appendObject(dst, t.fields, parts)
	}
	dst = append(dst, '[')
	for i, part := range parts {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = t.partType(part).appendJSON(dst, part); err != nil {
			return nil, err
		}
	}
	return append(dst, ']'), nil
}

func appendHstore(dst []byte, text string) ([]byte, error) {
	var fields []field
	var values []cell
	for valueType := new(dataType); text != ""; {
		key, value, rest, err := cutHstorePair(text)
		if err != nil {
			return nil, err
		}
		fields, values, text = append(fields, newField(key, valueType)), append(values, value), rest
	}
	return appendObject(dst, fields, values)
}

func parseBoolean(text string) (bool, error) {
	if text != "t" && text != "f" {
		return false, errMalformed
	}
	return text == "t", nil
}

// appendJSONTimestamp gives ISO 8601's T and minutes of offset, and keeps a " BC" last.
func appendJSONTimestamp(dst []byte, text string) []byte {
	text, bc := strings.CutSuffix(text, " BC")
	start := len(dst)
	dst = appendJSONString(dst, text)
	if space := bytes.IndexByte(dst[start:], ' '); space >= 0 {
		dst[start+space] = 'T'
	}
	dst = dst[:len(dst)-len(`"`)]
	if strings.HasSuffix(text, "+00") {
		dst = append(dst, ":00"...)
	}
	if bc {
		dst = append(dst, " BC"...)
	}
	return append(dst, '"')
}

func isJSONNumber(text string) bool {
	text = strings.TrimPrefix(text, "-")
	if len(text) > 1 && text[0] == '0' && isDigit(text[1]) {
		return false
	}
	text, ok := skipDigits(text)
	if ok && strings.HasPrefix(text, ".") {
		text, ok = skipDigits(text[1:])
	}
	if ok && (strings.HasPrefix(text, "e+") || strings.HasPrefix(text, "e-")) {
		text, ok = skipDigits(text[2:])
	}
	return ok && text == ""
}

func skipDigits(text string) (rest string, found bool) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[i:], i > 0
}

func appendJSONString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, start = append(dst, text[start:i]...), i+1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(append(dst, text[start:]...), '"')
}
