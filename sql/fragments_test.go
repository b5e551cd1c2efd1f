package sql

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A fragment's "Needs in scope" lists the names that it and the fragments in it take from the scope
// around it. The fields of the lists that it goes through itself are not among them.
func TestFragmentsSayWhatTheyNeed(t *testing.T) {
	s := begin(t)
	r := scopeReader{
		fragments: map[string]string{},
		fields:    map[string][]string{"rungs": {"depth", "rung", "tied"}},
	}
	for _, d := range []shape{nullable, grouped, {orderBy: "twice", selects: "2 * score AS twice"}} {
		var scope map[string]any
		must(t, json.Unmarshal([]byte(d.query(s, `SELECT pgrank.scope(name, layout)::text FROM pgrank.indexes`)), &scope))
		r.learnFields(scope)
	}
	r.learnQueryFields(s)
	r.fields["generated"] = r.fields["computed"] // no shape has such a column
	for _, f := range read("templates/fragments/*.sql") {
		r.fragments[strings.TrimPrefix(f.Name, "fragments/")] = f.Text
	}

	for name, text := range r.fragments {
		if strings.Contains(text, "$body$") {
			t.Errorf("fragments/%s has a $body$, which pgrank.render_script would not see, so a user's literal could end the body", name)
		}
		want := cmp.Or(strings.Join(r.names(text), ", "), "nothing")
		if stated := needs.FindStringSubmatch(text); stated == nil || stated[1] != want {
			t.Errorf("fragments/%s must have these lines after its opening comment:\n-- Needs in scope: %s\n"+
				"-- Needs in SQL: the variables and aliases that it expects, or nothing", name, want)
		}
	}
	if script := Script(); strings.Contains(script, "-- Needs in") {
		t.Error("the lines are installed, and so would be rendered")
	}
}

// A scopeReader finds the names that a template takes from its scope.
type scopeReader struct {
	fragments map[string]string
	fields    map[string][]string // of the items of each list
}

// learnQueryFields learns those of an index on a query, and of the lists that its routes have.
func (r scopeReader) learnQueryFields(s session) {
	s.exec(`SELECT pgrank.create_index('board', order_by => 'score', key => 'id', query => 'SELECT id, score FROM scores')`)
	var scope map[string]any
	must(s.T, json.Unmarshal([]byte(value[string](s, `SELECT pgrank.scope(name, layout)::text FROM pgrank.indexes`)), &scope))
	r.learnFields(scope)
	r.fields["steps"] = []string{"copy", "gives", "matches", "equals"}
	r.fields["paths"] = []string{"steps", "gives"}
	r.fields["scans"] = []string{"number", "links", "overlapping"}
	r.fields["links"] = append([]string{"from_keys", "nulls", "parent", "values"}, r.fields["steps"]...)
	r.fields["partition_columns"] = r.fields["held"]
}

func (r scopeReader) learnFields(scope map[string]any) {
	for name, v := range scope {
		items, _ := v.([]any)
		for _, item := range items {
			if fields, ok := item.(map[string]any); ok {
				r.fields[name] = slices.AppendSeq(r.fields[name], maps.Keys(fields))
				r.learnFields(fields)
			}
		}
	}
}

var (
	tagPattern   = regexp.MustCompile(`\{\{([#^/>]?) ?(.*?)\}\}`)
	termsPattern = regexp.MustCompile(`^(?:rungs )?\w*\.(\w+)`)
)

func (r scopeReader) names(template string) (names []string) {
	var sections []string
	for _, tag := range tagPattern.FindAllStringSubmatch(template, -1) {
		sign, text := tag[1], tag[2]
		word, _, _ := strings.Cut(text, " ")
		used := []string{word}
		switch terms := termsPattern.FindStringSubmatch(text); {
		case sign == "/":
			sections = sections[:len(sections)-1]
			continue
		case sign == ">":
			used = r.names(r.fragments[word])
		case terms != nil:
			used = []string{"own", terms[1]}
		}
		for _, name := range used {
			if !slices.ContainsFunc(sections, func(list string) bool { return slices.Contains(r.fields[list], name) }) {
				names = append(names, name)
			}
		}
		if sign == "#" || sign == "^" {
			sections = append(sections, word)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
