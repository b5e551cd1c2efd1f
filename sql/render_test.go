package sql

import (
	"strings"
	"testing"
)

const smallScope = `{
	"schema": "s", "name": "outer", "tagged": "{{name}}", "null": null, "yes": true, "no": false, "none": [],
	"list": [{"name": "a"}, {"name": "b"}, {}],
	"terms": [
		{"name": "n", "column": "c1", "argument_type": "bigint", "nullable": false, "descending": true, "nulls_first": true,
		 "collate": "", "operators": {"<": "<", "<=": "<=", "=": "=", ">": ">"}},
		{"name": "B", "column": "c2", "argument_type": "text", "nullable": false, "descending": false, "nulls_first": false,
		 "collate": "", "operators": {"<": "<", "<=": "<=", "=": "=", ">": ">"}}]}`

func withFragments(t *testing.T) session {
	t.Helper()
	s := begin(t)
	s.exec(`SET LOCAL plpgsql.check_asserts = off;
		INSERT INTO pgrank.templates VALUES
			('fragments/greet', 'hi {{name}}'), ('fragments/outer', '{{#list}}{{> inner}}{{/list}}'), ('fragments/inner', '{{unknown}}')`)
	return s
}

func TestTemplateLanguage(t *testing.T) {
	s := withFragments(t)
	for template, want := range map[string]string{
		"":                               "",
		"'{1}' }}":                       "'{1}' }}",
		"{{name}}.{{tagged}}":            "outer.{{name}}",
		"{{#list , }}{{name}}{{/list}}":  "a, b, outer",
		"{{#none}}{{unknown}}{{/none}}":  "",
		"{{#list}}{{> greet}};{{/list}}": "hi a;hi b;hi outer;",
		"{{#yes}}1{{/yes}}{{^yes}}2{{/yes}}{{#no}}3{{/no}}{{^no}}4{{/no}}": "14",
		"{{#arguments terms}}n bigint{{/arguments}}":                       `n_ bigint, "B" text, n bigint`,
		"{{#rungs e.terms <= b}} {{rung}} {{/rungs}}":                      " (e.c1) = (b.c1) AND (e.c2) <= (b.c2) UNION ALL (e.c1) > (b.c1) ",

		"{{e.terms}}":          "(e.c1), (e.c2)",
		"{{.terms FORWARD}}":   "(c1) DESC NULLS FIRST, (c2) ASC NULLS LAST",
		"{{e.terms BACKWARD}}": "(e.c1) ASC NULLS LAST, (e.c2) DESC NULLS FIRST",
		"{{e.terms = b}}":      "((e.c1) = (b.c1) AND (e.c2) = (b.c2))",
		"{{e.none = b}}":       "(true)",
		"{{e.terms < b}}":      "(CASE WHEN ((e.c1) = (b.c1)) IS NOT TRUE THEN (e.c1) > (b.c1) ELSE (e.c2) < (b.c2) END)",
	} {
		if got := value[string](s, `SELECT pgrank.render($1, $2)`, template, smallScope); got != want {
			t.Errorf("%s rendered as %q, want %q", template, got, want)
		}
	}
}

func TestRenderingErrorNamesTheTemplateAndTheTag(t *testing.T) {
	s := withFragments(t)
	for template, want := range map[string]string{
		"{{unknown}}":                           "{{unknown}} in template index/x: the scope has no value",
		"{{null}}":                              "{{null}} in template index/x: the scope has no value",
		"{{e.unknown = b}}":                     "{{e.unknown = b}} in template index/x: the scope has no value",
		"{{e.terms SIDEWAYS}}":                  "{{e.terms SIDEWAYS}} in template index/x:",
		"{{> outer}}":                           "{{unknown}} in template index/x > fragments/outer > fragments/inner:",
		"{{> unknown}}":                         "{{> unknown}} in template index/x: there is no such fragment",
		"{{#unknown}}{{/unknown}}":              "{{#unknown}} in template index/x: the scope has no such list",
		"{{#name}}{{/name}}":                    "{{#name}} in template index/x: the scope has no such list",
		"{{#rungs e.unknown < b}}{{/rungs}}":    "{{#rungs e.unknown < b}} in template index/x: the scope has no such list",
		"{{#arguments unknown}}x{{/arguments}}": "{{#arguments unknown}} in template index/x: the scope has no such list",
		"{{^list}}{{/list}}":                    "{{^list}} in template index/x: only a flag",
		"{{#yes}}a{{/no}}":                      "{{#yes}} in template index/x: the section is never closed",
		"{{/yes}}":                              "{{/yes}} in template index/x: no such section is open",
		"{{name":                                "{{name}} in template index/x: the tag is never closed",
		"{{#no}}{{name\nmore{{/no}}":            "{{name}} in template index/x: the tag is never closed",
	} {
		s.expectRefusal(refusal{"XX000", want, "report it"}, `SELECT pgrank.render($1, $2, 'index/x')`, template, smallScope)
	}
}

func TestRunningErrorNamesTheTemplateAndKeepsItsMessage(t *testing.T) {
	s := begin(t)
	for template, want := range map[string]struct{ code, message string }{
		"SELEC 1":      {"42601", `syntax error at or near "SELEC"`},
		"SELECT 1 / 0": {"22012", "division by zero"},
		"CREATE FUNCTION public.f() RETURNS void LANGUAGE plpgsql AS $body$ BEGIN oops; END $body$": {"42601", `syntax error at or near "oops"`},
	} {
		s.exec(`UPDATE pgrank.templates SET body = $1 WHERE name = 'index/20_tree_read'`, template)
		got := s.failure(`SELECT pgrank.create_index('board', 'scores', 'score')`)
		if got.Code != want.code || got.Message != want.message || !strings.Contains(got.Where, "template index/20_tree_read") {
			t.Errorf("%s: got %v in\n%s\nwant %q in the template", template, got, got.Where, want)
		}
	}
}
