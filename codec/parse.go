package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Parse reads a pattern of up to 8 MiB, which a person may have edited. It is JSON in UTF-8, or in
// UTF-16 after a byte order mark.
func Parse(data []byte) (*Pattern, error) {
	p, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("read the pattern: %w", err)
	}
	return p, nil
}

func parse(data []byte) (*Pattern, error) {
	if len(data) > maxPatternBytes {
		return nil, fmt.Errorf(`it is larger than %d MiB. Remove some "values"`, maxPatternBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || slices.Contains(data, 0) {
		return nil, errors.New("it is not UTF-8 text. Save it as UTF-8")
	}
	var head struct{ Format int }
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &head)); ok {
		return nil, fmt.Errorf("line %d: %w. Write strict JSON, with no comments and no comma before a closing bracket",
			lineAt(data, syntax.Offset-1), syntax)
	}
	if head.Format > format { // whose other fields may be unknown
		return nil, fmt.Errorf(`"format" is %d, and this release reads only %d. Upgrade pgrank`, head.Format, format)
	}
	s := shapeChecker{json.NewDecoder(bytes.NewReader(data))}
	s.tokens.UseNumber()
	if err := s.check(reflect.TypeFor[document](), "the pattern"); err != nil {
		return nil, fmt.Errorf("line %d: %w", lineAt(data, s.tokens.InputOffset()), err)
	}
	var d document
	if err := json.Unmarshal(data, &d); err != nil {
		return nil, err
	}
	return compile(d)
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:max(offset, 0)], []byte("\n"))
}

// A shapeChecker finds what encoding/json lets pass or cannot place: names that are unknown or
// repeated, values of the wrong sort, and more entries than any part of a pattern may have.
type shapeChecker struct {
	tokens *json.Decoder
}

// check reads one well-formed value that is meant for a t.
func (s shapeChecker) check(t reflect.Type, name string) error {
	token, err := s.tokens.Token()
	if err != nil {
		return err
	}
	switch t.Kind() {
	case reflect.String:
		if _, ok := token.(string); !ok {
			return fmt.Errorf("%s is not a string. Put it in double quotes", name)
		}
	case reflect.Int:
		text, _ := token.(json.Number)
		if _, err := strconv.ParseInt(string(text), 10, 32); err != nil {
			return fmt.Errorf("%s is not a whole number, or is too large. Write plain digits, without quotes", name)
		}
	case reflect.Slice:
		if token != json.Delim('[') {
			return fmt.Errorf("%s is not a list. Put it in [ ]", name)
		}
		for items := 0; s.tokens.More(); items++ {
			if items == maxColumns {
				return fmt.Errorf("%s has more than %d items. Remove some", name, maxColumns)
			}
			if err := s.check(t.Elem(), "an item of "+name); err != nil {
				return err
			}
		}
		_, err = s.tokens.Token()
	default:
		if token != json.Delim('{') {
			return fmt.Errorf("%s is not an object. Write it as names and values in { }", name)
		}
		err = s.checkMembers(t, name)
	}
	return err
}

func (s shapeChecker) checkMembers(t reflect.Type, object string) error {
	seen := map[string]bool{}
	for {
		token, err := s.tokens.Token()
		name, isName := token.(string)
		if !isName {
			return err
		}
		var member reflect.Type
		if t.Kind() == reflect.Map {
			member = t.Elem()
		} else if name, member, err = findMember(t, name); err != nil {
			return err
		}
		if seen[name] {
			return fmt.Errorf("%s has %.80q twice. Remove one", object, name)
		}
		if seen[name] = true; len(seen) > maxValues {
			return fmt.Errorf("%s has more than %d entries. Remove some", object, maxValues)
		}
		if err := s.check(member, fmt.Sprintf("%.80q", name)); err != nil {
			return err
		}
	}
}

// findMember ignores case, as encoding/json does, and returns the name as it is declared.
func findMember(t reflect.Type, name string) (string, reflect.Type, error) {
	var known []string
	for f := range t.Fields() {
		declared := tagName(f, "json")
		if strings.EqualFold(declared, name) {
			return declared, f.Type, nil
		}
		known = append(known, declared)
	}
	return "", nil, fmt.Errorf("%.80q means nothing here. Use one of: %s", name, strings.Join(known, ", "))
}
