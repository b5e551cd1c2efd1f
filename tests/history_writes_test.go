package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// writer draws SQL for one table. What it draws, and what that does, depend only on the seed.
type writer struct {
	table
	rand *rand.Rand
	era  int
}

func (t table) create() string {
	var columns []string
	for _, c := range t.columns {
		columns = append(columns, c.name+" "+c.declaration)
	}
	return fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s));", t.name, list(columns...), t.key) +
		clause("ALTER TABLE "+t.name+" ", t.alter)
}

// statement draws an everyday write, or now and then a sweeping one.
func (w writer) statement() string {
	switch draw := w.rand.IntN(100); {
	case draw < 25:
		return w.insert(1 + w.rand.IntN(12))
	case draw < 50:
		return w.update(w.some(1), w.assignments())
	case draw < 57:
		return w.update(w.some(25), w.assignments())
	case draw < 65:
		return w.update(w.some(60), w.drifts)
	case draw < 75:
		return w.update(w.some(1), list(w.assign(pick(w.rand, items(w.key)...)), pick(w.rand, "", w.assignments())))
	case draw < 79:
		return w.swapKeys()
	case draw < 83:
		return w.reinsert()
	case draw < 98:
		return "DELETE FROM " + w.name + " WHERE " + w.some(3)
	default:
		return w.deleteRange(40)
	}
}

// upheaval draws a write that changes most of the table.
func (w writer) upheaval() string {
	return pick(w.rand,
		w.deleteRange(150),
		w.deleteRange(150)+";"+w.insert(60),
		w.update("true", w.drifts),
		w.update("true", w.assignments()),
		"DELETE FROM "+w.name+";"+w.insert(pick(w.rand, 1, 100)),
		w.insert(20)+"; TRUNCATE "+w.name+";"+w.insert(pick(w.rand, 1, 100)),
		w.insert(200))
}

func (w writer) insert(n int) string {
	rows := make([]string, n)
	for i := range rows {
		var values row
		for _, c := range w.columns {
			values = append(values, c.draw(w.rand, w.era))
		}
		rows[i] = "(" + values.String() + ")"
	}
	return "INSERT INTO " + w.name + " VALUES " + list(rows...) + " ON CONFLICT DO NOTHING"
}

func (w writer) update(condition, assignments string) string {
	return block("", "UPDATE "+w.name+" SET "+assignments+" WHERE "+condition)
}

// swapKeys has two rows trade keys, by way of a third key.
func (w writer) swapKeys() string {
	var spare row
	for _, name := range items(w.key) {
		spare = append(spare, w.column(name).draw(w.rand, w.era))
	}
	of := func(variable string) string { return variable + "." + strings.Join(items(w.key), ", "+variable+".") }
	move := func(from, to string) string {
		return fmt.Sprintf("UPDATE %[1]s SET (%[2]s) = ROW(%[3]s) WHERE (%[2]s) = (%[4]s);", w.name, w.key, to, from)
	}
	return block("a record; b record;", fmt.Sprintf(
		"SELECT * INTO a FROM %[1]s WHERE %[2]s; SELECT * INTO b FROM %[1]s WHERE %[3]s; IF FOUND THEN %[4]s END IF",
		w.name, w.some(1), w.some(1), move(of("a"), spare.String())+move(of("b"), of("a"))+move(spare.String(), of("b"))))
}

// reinsert deletes rows and puts them back as they were.
func (w writer) reinsert() string {
	var names []string
	for _, c := range w.columns {
		names = append(names, c.name)
	}
	return fmt.Sprintf("WITH gone AS (DELETE FROM %[1]s WHERE %[2]s RETURNING %[3]s) INSERT INTO %[1]s TABLE gone", w.name, w.some(5), list(names...))
}

// deleteRange deletes neighbours in the order of an index, which empties whole buckets and nodes.
func (w writer) deleteRange(n int) string {
	d := pick(w.rand, w.indexes...)
	return fmt.Sprintf("DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s ORDER BY %[3]s OFFSET %[4]d LIMIT %[5]d)",
		w.name, w.key, list(w.sourceTerms(list(d.partitionBy, d.orderBy)), w.key), w.rand.IntN(n), n)
}

// sourceTerms keeps the terms that name a column of the table.
func (w writer) sourceTerms(terms string) string {
	return list(filter(items(terms), func(term string) bool {
		return slices.ContainsFunc(w.columns, func(c column) bool { return identifier(c.name) == nameOf(term) })
	})...)
}

// some returns a condition that holds for up to n rows.
func (w writer) some(n int) string {
	return fmt.Sprintf("(%[2]s) IN (SELECT %[2]s FROM %[1]s ORDER BY md5(concat(%[2]s, %[3]d)) LIMIT %[4]d)",
		w.name, w.key, w.rand.Int32(), 1+w.rand.IntN(n))
}

// assignments sets a column or two outside the key.
func (w writer) assignments() string {
	var set []string
	for _, c := range sample(w.rand, w.columns[len(items(w.key)):], 1+w.rand.IntN(2)) {
		set = append(set, w.assign(c.name))
	}
	return list(set...)
}

func (w writer) assign(name string) string { return name + " = " + w.column(name).draw(w.rand, w.era) }

func (w writer) column(name string) column {
	return w.columns[slices.IndexFunc(w.columns, func(c column) bool { return c.name == name })]
}

// probes draws values for each column, many of which no row has.
func (w writer) probes() map[string][]string {
	probes := map[string][]string{}
	for _, c := range w.columns {
		for range 20 {
			probes[c.name] = append(probes[c.name], c.draw(w.rand, w.era+w.rand.IntN(3)-1))
		}
	}
	return probes
}

// block runs statements in a subtransaction, which rolls back if a key is taken.
func block(declarations, statements string) string {
	return "DO $block$ DECLARE " + declarations + " BEGIN " + statements + "; EXCEPTION WHEN unique_violation THEN NULL; END $block$"
}
