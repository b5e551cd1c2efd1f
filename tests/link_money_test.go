package tests

import "testing"

func TestLinkCarriesMoneyInTheSourcesLocale(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const goods = `
		CREATE DOMAIN amount AS money;
		CREATE TABLE goods (id int PRIMARY KEY, price money NOT NULL, earlier amount[]);
		INSERT INTO goods SELECT id, id * 100, ARRAY[(id * 1000)::money] FROM generate_series(1, 20) id`
	priced := definition{name: "priced", table: "goods", orderBy: "price"}
	nested := definition{name: "nested", table: "goods", orderBy: "id", selects: "earlier"}
	counted := definition{name: "counted", table: "goods", key: "id", orderBy: "id"}
	server := yenServer(t)
	build := func(target *database) *env {
		e := newEnvIn(newDatabase(t, server, ""), target)
		e.source.exec(goods)
		e.target.exec(`CREATE DOMAIN amount AS money; ALTER DATABASE ` + target.name + ` SET lc_monetary = 'C'`)
		e.buildOnce(priced, nested, counted)
		return e
	}

	// The first link is made while the source's default is C, and is not made again.
	e := build(newDatabase(t, server, ""))
	e.source.exec(`ALTER DATABASE ` + e.source.name + ` SET lc_monetary = 'C'`)
	e.run("link", "priced")
	e.source.exec(`ALTER DATABASE ` + e.source.name + ` RESET lc_monetary`)
	e.run("link", "nested")

	reader := e.source.userSession()
	expectRows := func(from string, want int) {
		t.Helper()
		if got := idsOf(t, reader, from); len(got) != want {
			t.Errorf("%s has the rows %v, want %d", from, got, want)
		}
	}
	expectRows(`(SELECT id, price FROM priced.entries INTERSECT SELECT id, price FROM goods) same`, 20)
	expectRows(`(SELECT id, earlier FROM nested.ranked INTERSECT SELECT id, earlier FROM goods) same`, 20)
	expectRows(`priced.by_key WHERE price >= '1000'`, 11)
	for _, locale := range []string{yen, "C"} {
		_, err := reader.Exec(t.Context(), `SELECT set_config('lc_monetary', $1, false)`, locale)
		must(t, err)
		expectRows(`priced.top(20) JOIN goods USING (id, price) WHERE rank = priced.rank_for(price)`, 20)
	}

	lacking := build(newDatabase(t, secondServer, ""))
	lacking.expectRefusal(1, []string{"link", "nested"}, "nested", yen, "lacks", "Install")
	lacking.run("link", "counted")
	lacking.linked().compare(counted)
}
