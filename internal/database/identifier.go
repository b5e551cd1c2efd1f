package database

import "strings"

// Identifier reads a name by SQL's rules of case and quoting.
func Identifier(typed string) string {
	typed = strings.TrimSpace(typed)
	if len(typed) > 2 && typed[0] == '"' && typed[len(typed)-1] == '"' {
		return strings.ReplaceAll(typed[1:len(typed)-1], `""`, `"`)
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			r += 'a' - 'A'
		}
		return r
	}, typed)
}
