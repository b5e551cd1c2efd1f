package logical

import (
	"context"
	_ "embed" // for the script
	"fmt"
	"unicode/utf8"
)

//go:embed sql/characters.sql
var charactersSQL string

// TolerateStrayBytes keeps a stream going past a value that cannot be converted to UTF-8, at which
// the server would end it every time. Such a value then arrives as invalid UTF-8, and the caller must
// check the values that it uses. All other text arrives as UTF-8.
//
// It must precede [Conn.Start], and changes nothing in a database whose encoding is UTF8.
func (c *Conn) TolerateStrayBytes() { c.tolerant = true }

// A charset has the UTF-8 for each character of an encoding that is not ASCII, as the server converts
// it. No character is the start of another.
type charset map[string]string

// maxCharacter is the length in bytes of the longest character of any encoding.
const maxCharacter = 4

// stray is a byte that UTF-8 never has.
const stray = 0xff

// convert appends text as UTF-8, up to a character that has no equivalent, for which it appends stray.
func (c charset) convert(dst, text []byte) []byte {
	for len(text) > 0 {
		if text[0] < utf8.RuneSelf {
			dst, text = append(dst, text[0]), text[1:]
			continue
		}
		character, size := c.first(text)
		if size == 0 {
			return append(dst, stray)
		}
		dst, text = append(dst, character...), text[size:]
	}
	return dst
}

// first returns the UTF-8 for the character that text starts with, and its size there, or zero.
func (c charset) first(text []byte) (character string, size int) {
	for size := 1; size <= min(maxCharacter, len(text)); size++ {
		if character, ok := c[string(text[:size])]; ok {
			return character, size
		}
	}
	return "", 0
}

// takeOverConversion has the server send text as it is stored. It returns the charset to convert that
// with, which is nil if there is nothing to convert, and a name as the server must be sent it from now on.
func (c *Conn) takeOverConversion(ctx context.Context, name string) (charset, string, error) {
	// With this client encoding, a server neither converts nor checks what it sends.
	const stop = `SET client_encoding = SQL_ASCII; SELECT pg_catalog.convert_from(pg_catalog.decode('%x', 'hex'), 'UTF8')`

	encoding := c.pg.ParameterStatus("server_encoding")
	if !c.tolerant || encoding == "UTF8" {
		return nil, name, nil
	}
	results, err := c.pg.Exec(ctx, fmt.Sprintf(stop, name)).ReadAll()
	if err != nil {
		return nil, "", fmt.Errorf("turn the server's conversion off: %w", err)
	}
	name = string(results[1].Rows[0][0])
	if encoding == "SQL_ASCII" { // whose bytes are taken for UTF-8
		return nil, name, nil
	}
	characters, err := c.readCharset(ctx)
	if err != nil {
		return nil, "", fmt.Errorf("read the characters of encoding %s: %w", encoding, err)
	}
	return characters, name, nil
}

func (c *Conn) readCharset(ctx context.Context) (charset, error) {
	results, err := c.pg.Exec(ctx, charactersSQL).ReadAll()
	if err != nil {
		return nil, err
	}
	characters := charset{}
	for _, row := range results[1].Rows {
		var stored, converted string
		if _, err := fmt.Sscanf(string(row[0]), "%x %x", &stored, &converted); err != nil {
			return nil, err
		}
		characters[stored] = converted
	}
	return characters, nil
}
