package codec

import (
	"errors"
	"strings"
)

// errMalformed never quotes the text, which may be private.
var errMalformed = errors.New("the text is not of the pattern's type. If the type was altered, the pattern is out of date")

// maxDimensions is PostgreSQL's limit for an array.
const maxDimensions = 6

// parts splits the text of an array into its first dimension, and of a composite into its fields.
func (t *dataType) parts(text string) (parts []cell, err error) {
	switch t.kind {
	case kindVector:
		for element := range strings.FieldsSeq(text) {
			parts = append(parts, cell{text: element})
		}
		return parts, nil
	case kindArray:
		if strings.HasPrefix(text, "[") { // bounds, which JSON and slices do without
			_, text, _ = strings.Cut(text, "=")
		}
		return splitArray(text, t.delimiter)
	default:
		return splitComposite(text, len(t.fields))
	}
}

// partType is the type of one of an array's parts.
func (t *dataType) partType(part cell) *dataType {
	if part.nested {
		return t
	}
	return t.element
}

func splitArray(text string, delimiter byte) ([]cell, error) {
	body, ok := within(text, '{', '}')
	if !ok {
		return nil, errMalformed
	}
	if body == "" {
		return nil, nil
	}
	return splitList(body, delimiter, true)
}

func splitComposite(text string, fields int) ([]cell, error) {
	if fields == 0 && text == "()" {
		return nil, nil
	}
	body, ok := within(text, '(', ')')
	parts, err := splitList(body, ',', false)
	if !ok || len(parts) != fields {
		return nil, errMalformed
	}
	return parts, err
}

func within(text string, opening, closing byte) (string, bool) {
	if len(text) < 2 || text[0] != opening || text[len(text)-1] != closing {
		return "", false
	}
	return text[1 : len(text)-1], true
}

func splitList(body string, delimiter byte, inArray bool) (parts []cell, err error) {
	for {
		var part cell
		switch {
		case strings.HasPrefix(body, `"`):
			part.text, body, err = cutQuoted(body)
		case inArray && strings.HasPrefix(body, "{"):
			part.nested = true
			part.text, body, err = cutBraces(body)
		default:
			end := strings.IndexByte(body, delimiter)
			if end < 0 {
				end = len(body)
			}
			part.text, body = body[:end], body[end:]
			part.null = part.text == "" || inArray && part.text == "NULL"
		}
		if err != nil || body != "" && body[0] != delimiter {
			return nil, errMalformed
		}
		if parts = append(parts, part); body == "" {
			return parts, nil
		}
		body = body[1:]
	}
}

// cutQuoted reads the string that text starts with. Arrays and hstore put a backslash before a
// quote within it, and composites double it.
func cutQuoted(text string) (content, rest string, err error) {
	var unescaped []byte
	start := 1
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' || strings.HasPrefix(text[i:], `""`):
			unescaped = append(unescaped, text[start:i]...)
			i++
			start = i
		case text[i] == '"':
			return string(unescaped) + text[start:i], text[i+1:], nil
		}
	}
	return "", "", errMalformed
}

// cutBraces reads the inner array that text starts with.
func cutBraces(text string) (inner, rest string, err error) {
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth < maxDimensions; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == '{' && !quoted:
			depth++
		case c == '}' && !quoted:
			if depth--; depth == 0 {
				return text[:i+1], text[i+1:], nil
			}
		}
	}
	return "", "", errMalformed
}

// cutHstorePair reads the first of the pairs in an hstore's text.
func cutHstorePair(text string) (key string, value cell, rest string, err error) {
	if !strings.HasPrefix(text, `"`) {
		return "", value, "", errMalformed
	}
	key, rest, err = cutQuoted(text)
	switch {
	case strings.HasPrefix(rest, `=>"`):
		value.text, rest, err = cutQuoted(rest[len("=>"):])
	case strings.HasPrefix(rest, "=>NULL"):
		value.null, rest = true, rest[len("=>NULL"):]
	default:
		err = errMalformed
	}
	return key, value, strings.TrimPrefix(rest, ", "), err
}
