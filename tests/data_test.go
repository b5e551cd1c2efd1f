package tests

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// openData opens a public data file from beside the checkout, or skips the test.
func openData(t *testing.T, name string) *os.File {
	t.Helper()
	file, err := os.Open(filepath.Join("..", "..", "shared", "data", name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s is not in ../shared/data beside the checkout, and is not distributed with it", name)
	}
	must(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

// load runs a COPY FROM STDIN.
func (d *database) load(file *os.File, sql string) {
	d.t.Helper()
	_, err := d.connect().PgConn().CopyFrom(d.t.Context(), file, sql)
	must(d.t, err)
}

// The Northern Ireland Statistics and Research Agency ranks each year's baby names itself, which
// gives an answer that owes nothing to PostgreSQL.
func TestBabyNames(t *testing.T) {
	t.Parallel()
	const published = 22596
	file := openData(t, "nibabynames.csv")
	e := newEnv(t)
	e.source.exec(`
		CREATE TABLE names (year int, sex text, name text, n int, rank int, nation text, PRIMARY KEY (year, sex, name));
		CREATE TABLE arriving (LIKE names INCLUDING ALL)`)
	e.source.load(file, `COPY names FROM STDIN CSV HEADER`)

	copied := definition{name: "copied", table: "names", key: "year, sex, name", partitionBy: "year, sex", orderBy: "n DESC"}
	streamed := copied
	streamed.name, streamed.table = "streamed", "arriving"
	e.follow(copied, streamed)
	e.forbidRepairs()

	// Small enough transactions, applied one by one, that each is counted into the standing tree.
	order := newRand(t).Perm(published)
	e.source.exec(`CREATE TABLE numbered AS SELECT row_number() OVER (ORDER BY year, sex, name) - 1 AS number, names FROM names;
		CREATE INDEX ON numbered (number)`)
	for ; len(order) > 0; order = order[min(900, len(order)):] {
		e.source.exec(`INSERT INTO arriving SELECT (names).* FROM unnest($1::int[]) WITH ORDINALITY o (number, place)
			JOIN numbered USING (number) ORDER BY place`, order[:min(900, len(order))])
		e.catchUp()
	}

	e.target.exec(`ANALYZE`) // or the joins are planned for tables of one row
	for d, views := range map[*definition][]string{&copied: {"ranked"}, &streamed: {"ranked", "by_key"}} {
		for _, view := range views {
			agreeing := value[int](e.target, `SELECT count(*) FROM names JOIN `+d.schema()+`.`+view+` r USING (year, sex, name) WHERE r.rank = names.rank`)
			if agreeing != published {
				t.Errorf("%s.%s has %d of the agency's %d ranks", d.name, view, agreeing, published)
			}
		}
		e.compareRanks(*d)
		e.checkTree(*d)
	}
}
