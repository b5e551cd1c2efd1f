package logical

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
)

func newEncodedFixture(t *testing.T, encoding string) *fixture {
	if testing.Short() && strings.HasPrefix(encoding, "EUC") {
		t.Skip("make test-all runs it")
	}
	return newFixtureOn(t, server, "ENCODING", encoding, "LOCALE 'C' TEMPLATE template0")
}

func TestStreamGoesPastStrayBytes(t *testing.T) {
	for encoding, c := range map[string]struct{ text, stray string }{
		"SQL_ASCII": {"Zürich 世界", "c3"},
		"WIN1252":   {"Zürich €", "c381"}, // bytes that happen to be valid UTF-8
		"EUC_JP":    {"世界 ｱ 丂", "f5a1"},
	} {
		t.Run(encoding, func(t *testing.T) {
			f := newEncodedFixture(t, encoding)
			f.config.RuntimeParams["client_encoding"] = "UTF8"
			f.conn = f.connect()
			name := pgx.Identifier{c.text}.Sanitize()
			f.exec(fmt.Sprintf("CREATE TABLE notes (%[1]s text); CREATE PUBLICATION %[1]s FOR TABLE notes", name))

			conn := f.replicate()
			conn.TolerateStrayBytes()
			f.check(conn.CreateSlot(f.ctx, f.slot))
			s, err := conn.Start(f.ctx, f.slot, c.text, 0)
			f.check(err)
			t.Cleanup(s.Close)

			f.exec(fmt.Sprintf(`INSERT INTO notes VALUES (convert_from('\x%s', '%s')), ('%s'), ('')`, c.stray, encoding, c.text))
			got, _ := f.catchUp(s)
			if len(got) != 3 || utf8.ValidString(got[0]) || got[1] != c.text || got[2] != "" {
				t.Errorf("got %q, want invalid UTF-8, %q and an empty text", got, c.text)
			}
		})
	}
}

// The server encodes a sample of Unicode, and the charset must decode that as the server does.
func TestCharsetAgreesWithTheServer(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-all runs it")
	}
	unicode := newFixture(t)
	unicode.exec(`
		CREATE FUNCTION round_trip(encoding name, OUT stored bytea, OUT back text) RETURNS SETOF record LANGUAGE plpgsql AS $$
		BEGIN
			FOR code IN 128 .. 65535 BY 7 LOOP
				BEGIN
					stored := convert_to(chr(code), encoding);
					back := convert_from(stored, encoding);
					RETURN NEXT;
				EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
				END;
			END LOOP;
		END $$`)
	for _, encoding := range []string{"KOI8R", "EUC_JP", "EUC_JIS_2004", "EUC_KR", "EUC_CN", "EUC_TW"} {
		t.Run(encoding, func(t *testing.T) {
			f := newEncodedFixture(t, encoding)
			characters, err := f.replicate().readCharset(f.ctx)
			f.check(err)
			var stored []byte
			var want string
			f.check(unicode.conn.QueryRow(f.ctx, `SELECT string_agg(stored, ' '), string_agg(back, ' ') FROM round_trip($1)`, encoding).Scan(&stored, &want))
			if got := string(characters.convert(nil, stored)); got != want {
				t.Errorf("converted %d characters, want %d, or some differ", strings.Count(got, " ")+1, strings.Count(want, " ")+1)
			}
		})
	}
}
