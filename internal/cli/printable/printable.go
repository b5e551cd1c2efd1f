// Package printable keeps text that came from a database from driving a terminal, or from reading
// as something else. It writes such characters as Go would in a string, as in \x1b and \u202e.
//
// A backslash is left as it is, so that SQL and patterns stay readable. Escaped text is therefore
// for people, and only JSON is exact.
package printable

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line escapes every control character, so that the text stays on one line and in one column.
func Line(text string) string { return escape(text, "", quoted) }

// Text returns a writer that escapes every control character but line feeds and tabs. Each write must
// hold whole characters.
func Text(w io.Writer) io.Writer { return writer{w, quoted} }

// JSON returns a writer of JSON that escapes the control characters which an encoder leaves in
// strings. The values stay the same. Each write must hold whole characters.
func JSON(w io.Writer) io.Writer { return writer{w, jsonEscaped} }

type writer struct {
	to    io.Writer
	spell func(character string) string
}

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, escape(string(p), "\n\t", w.spell)); err != nil {
		return 0, err
	}
	return len(p), nil
}

// escape spells out each invalid byte, and each control character that is not kept.
func escape(text, kept string, spell func(character string) string) string {
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		if !utf8.ValidString(character) || isControl(r) && !strings.ContainsRune(kept, r) {
			character = spell(character)
		}
		escaped.WriteString(character)
		text = text[size:]
	}
	return escaped.String()
}

// isControl includes the characters that reorder text, and the separators of lines and paragraphs.
func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func quoted(character string) string { return strings.Trim(strconv.QuoteToASCII(character), `"`) }

// jsonEscaped makes U+FFFD of an invalid byte, as encoding/json does.
func jsonEscaped(character string) string {
	r, _ := utf8.DecodeRuneInString(character)
	return fmt.Sprintf(`\u%04x`, r)
}
