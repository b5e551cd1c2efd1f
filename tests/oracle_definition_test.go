package tests

import (
	"regexp"
	"slices"
	"strings"
)

// definition describes an index. The lists are written as on the command line.
type definition struct {
	name  string // as pgrank.status shows it
	table string
	key   string // the table's key columns, under their names in the index; unused if grouped

	selects, where, groupBy, partitionBy, orderBy, tieBreak string
	having                                                  string
	capture                                                 string // empty for the default

	sql     string // a query, in place of the table and its lists; it needs the key and outputs
	outputs string // the names of that query's columns

	// probes gives, by column name, literals to ask about besides the values that the entries hold.
	probes map[string][]string
}

// command returns the arguments that create the index.
func (d definition) command() []string {
	args := []string{"index", "create", d.schema(), "--table", d.table}
	if d.sql != "" {
		args = append(args[:3], "--query", d.sql, "--key", d.key)
	}
	for _, flag := range [][]string{
		{"--select", d.selects}, {"--where", d.where}, {"--group-by", d.groupBy}, {"--having", d.having},
		{"--partition-by", d.partitionBy}, {"--order-by", d.orderBy}, {"--tie-break", d.tieBreak}, {"--capture", d.capture},
	} {
		if flag[1] != "" {
			args = append(args, flag...)
		}
	}
	return args
}

func (d definition) schema() string { return identifier(d.name) }

func (d definition) keyNames() []string {
	if d.groupBy != "" {
		return namesOf(d.groupBy)
	}
	return namesOf(d.key)
}

// columns returns the quoted names of the entry columns, in the order of a ranked row.
func (d definition) columns() []string {
	if d.sql != "" {
		return namesOf(d.outputs)
	}
	var names []string
	for _, name := range slices.Concat(d.keyNames(), namesOf(list(d.selects, d.partitionBy, d.orderBy, d.tieBreak))) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// entries returns the inner half of the defining query, in parentheses and with an alias.
func (d definition) entries() string {
	if d.sql != "" {
		return "(" + d.sql + ") entries"
	}
	columns, defined := d.columns(), items(list(d.groupBy, d.selects))
	for i, name := range columns {
		if at := slices.IndexFunc(defined, func(item string) bool { return nameOf(item) == name }); at >= 0 {
			columns[i] = defined[at]
		}
	}
	var ordinals []string
	for i := range items(d.groupBy) {
		ordinals = append(ordinals, itoa(i+1))
	}
	return "(SELECT " + list(columns...) + " FROM " + d.table + clause(" WHERE ", d.where) + clause(" GROUP BY ", list(ordinals...)) +
		clause(" HAVING ", d.having) + ") entries"
}

// window returns the window in which tied entries are peers.
func (d definition) window() string {
	return "(" + clause("PARTITION BY ", d.partitionBy) + " ORDER BY " + d.orderBy + ")"
}

// query returns the defining query. The extra columns, which may use the window w, come last.
func (d definition) query(extra ...string) string {
	return "SELECT rank() OVER w, dense_rank() OVER w, row_number() OVER (" + clause("PARTITION BY ", d.partitionBy) +
		" ORDER BY " + list(d.orderBy, d.tieBreak, list(d.keyNames()...)) + "), " + list("entries.*", list(extra...)) +
		" FROM " + d.entries() + " WINDOW w AS " + d.window()
}

const identifierPattern = `(?:"(?:[^"]|"")+"|[\pL_][\pL\d_$]*)`

var (
	itemToken   = regexp.MustCompile(`(?s)"[^"]*"|'[^']*'|.`)
	itemAlias   = regexp.MustCompile(`(?i)\sAS\s+(` + identifierPattern + `)$`)
	itemStart   = regexp.MustCompile(`^` + identifierPattern)
	itemCollate = regexp.MustCompile(`(?i)\sCOLLATE\s+` + identifierPattern + `(?:\.` + identifierPattern + `)?`)
)

// items splits a list at the commas outside quotes and brackets.
func items(text string) []string {
	var found []string
	item, depth := "", 0
	for _, token := range itemToken.FindAllString(text+",", -1) {
		switch token {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
		if token != "," || depth > 0 {
			item += token
		} else if item = strings.TrimSpace(item); item != "" {
			found, item = append(found, item), ""
		}
	}
	return found
}

// nameOf returns the quoted name that an item defines or refers to.
func nameOf(item string) string {
	name := itemStart.FindString(item)
	if alias := itemAlias.FindStringSubmatch(item); alias != nil {
		name = alias[1]
	}
	if strings.HasPrefix(name, `"`) {
		return name
	}
	return identifier(strings.ToLower(name))
}

func namesOf(text string) []string {
	names := items(text)
	for i, item := range names {
		names[i] = nameOf(item)
	}
	return names
}

// list joins the parts that are not empty with commas.
func list(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), ", ")
}

func clause(keyword, body string) string {
	if body == "" {
		return ""
	}
	return keyword + body
}
