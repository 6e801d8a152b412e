package syntax

import (
	"strings"

	"gatekeeper/internal/text"
)

// scriptOrComment finds a component's scripts, and the comments in which a script tag means nothing.
// An attribute's value may have a ">" in it, as in generic="T extends List<U>".
var scriptOrComment = text.Pattern(`(?is)<!--.*?-->|<script((?:\s(?:[^>"']|"[^"]*"|'[^']*')*)?)>(.*?)</script\s*>`)

// IsComponent reports whether files of the language are markup with scripts inside.
func (l Language) IsComponent() bool { return l == Vue || l == Svelte }

// scriptsOf blanks all of a Vue or Svelte file but its scripts, keeping every offset. It also returns
// the grammar that reads them.
func scriptsOf(source string) (*Grammar, string) {
	code := []byte(source)
	for i, b := range code {
		if b != '\n' {
			code[i] = ' '
		}
	}
	grammar := For(".ts")
	for _, at := range scriptOrComment().FindAllStringSubmatchIndex(source, -1) {
		if at[4] < 0 {
			continue
		}
		attributes := source[at[2]:at[3]]
		if strings.Contains(attributes, "json") {
			continue
		}
		if strings.Contains(attributes, "tsx") || strings.Contains(attributes, "jsx") {
			grammar = For(".tsx")
		}
		copy(code[at[4]:], source[at[4]:at[5]])
	}
	return grammar, string(code)
}
