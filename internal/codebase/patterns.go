package codebase

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"gatekeeper/internal/index/syntax"
)

func (s *survey) patterns() []part {
	return []part{
		{
			"Files to imitate", "Each is of middling length for its folder.",
			table("In|Imitate|With its test", s.filesToImitate(), 8),
		},
		{heading: "Naming", body: table("What|Style|Example|Less often", s.naming(), 30)},
		{heading: "Error handling", body: habits(s.seen(errorHandling), "Habit")},
		{heading: "Components", body: habits(s.seen(components), "Form")},
		{heading: "State", body: habits(s.seen(state), "Kept in")},
		{heading: "Concurrency", body: habits(s.seen(async), "Habit")},
	}
}

// habits puts the commonest first, each with a line of the file that has it most and some other files.
func habits(seen tally, what string) string {
	return table(what+"|Example|Also in", each(seen.labels(), func(label string) []string {
		others := each(seen.files(label).labels()[1:], code)
		return []string{label, seen.example(label).String(), series(others, 2)}
	}), len(seen))
}

// styleOf is empty for a name that would read the same in several styles.
func styleOf(name string) string {
	if name = strings.Trim(name, "_$#"); name == "" {
		return ""
	}
	upper, lower := strings.ContainsFunc(name[1:], unicode.IsUpper), strings.ContainsFunc(name, unicode.IsLower)
	switch joined := strings.Contains(name, "_"); {
	case strings.Contains(name, "-"):
		return "kebab-case"
	case joined && !lower:
		return "UPPER_CASE"
	case joined && name == strings.ToLower(name):
		return "snake_case"
	case joined:
		return "Mixed_Case"
	case !upper || !lower:
		return ""
	case unicode.IsUpper(rune(name[0])):
		return "PascalCase"
	}
	return "camelCase"
}

func (s *survey) naming() [][]string {
	const enough = 3
	groups, names := map[string]tally{}, map[string]string{}
	for _, f := range only(s.sources, func(f *file) bool { return !isTooling(f.Path) }) {
		count := func(what, name string, line int) {
			group, style := languageNames[f.Language]+" "+what, styleOf(name)
			if f.Language == syntax.Go && (style == "PascalCase" || style == "camelCase") {
				style = "MixedCaps" // The first letter says only whether it is exported.
			}
			if style == "" {
				return
			}
			if groups[group] == nil {
				groups[group] = tally{}
			}
			if groups[group].add(style, place{f.Path, line}); names[group+style] == "" {
				names[group+style] = name
			}
		}
		stem, _, _ := strings.Cut(path.Base(f.Path), ".")
		count("files", stem, 1)
		for _, d := range f.symbols {
			switch {
			case d.Kind.IsType():
				count("types", d.Name, d.Line)
			case d.Kind == syntax.Function || d.Kind == syntax.Method:
				count("functions", d.Name, d.Line)
			case d.Kind == syntax.Constant && d.Parent == "":
				count("constants", d.Name, d.Line)
			}
		}
	}
	var rows [][]string
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		styles := groups[group]
		if usual := styles.labels()[0]; len(styles[usual]) >= enough {
			example := fmt.Sprintf("%s (%s)", code(names[group+usual]), styles[usual][0])
			rows = append(rows, []string{group, code(usual), example, series(each(styles.labels()[1:], code), 3)})
		}
	}
	return rows
}
