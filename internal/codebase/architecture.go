package codebase

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

const (
	unitsDrawn  = 25
	unitsListed = 60
)

var languageNames = map[syntax.Language]string{
	syntax.Go: "Go", syntax.TypeScript: "TypeScript", syntax.JavaScript: "JavaScript", syntax.Python: "Python", syntax.Rust: "Rust", syntax.Java: "Java",
	syntax.PlainC: "C", syntax.CPP: "C++", syntax.CSharp: "C#", syntax.Ruby: "Ruby", syntax.PHP: "PHP", syntax.Kotlin: "Kotlin",
}

func (s *survey) architecture() []part {
	l := s.layout
	upward := each(l.upward, func(k link) string {
		return fmt.Sprintf("%s imports %s in %s, as at %s", folderName(k.from.name), folderName(k.to.name), text.Count(len(k.places()), "file"), k.places()[0])
	})
	return []part{
		{heading: "Languages", body: s.languages()},
		{heading: "Entry points", body: bullets(s.entryPoints(), 15)},
		l.layers(),
		{"Imports against the layers", "Each of these closes a cycle between " + l.noun + "s, and was set aside to find the layers.", bullets(upward, 10)},
		{"Most used declarations", "", table("Name|Uses|Where|What it is", s.mostUsed(), 12)},
	}
}

func (s *survey) languages() string {
	parsed, others := tally{}, tally{}
	for _, f := range s.sources {
		parsed.add(languageNames[f.Language], place{})
	}
	for _, f := range s.ix.Files() {
		if ending := path.Ext(f.Path); f.Role == tree.Source && f.Language == syntax.Text && !strings.Contains("/"+f.Path, "/.") {
			others.add(code(ending), place{})
		}
	}
	list := func(lead string, t tally) string {
		if len(t) == 0 {
			return ""
		}
		return lead + series(each(t.labels(), func(name string) string { return fmt.Sprintf("%s (%d)", name, len(t[name])) }), 8) + "."
	}
	return paragraphs(list("Source files, not counting tests, examples and generated code: ", parsed), list("These documents do not cover the files that end in ", others))
}

// programs returns where each program starts. Those that bring in the most code come first.
func (s *survey) programs() []place {
	var found []place
	reach := map[string]int{}
	for _, u := range s.layout.units {
		for _, f := range u.files {
			if line := f.start(); line > 0 {
				found = append(found, place{f.Path, line})
				for name := range s.layout.ways(u) {
					reach[f.Path] += s.layout.byName[name].lines
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b place) int { return reach[b.path] - reach[a.path] })
	return found
}

var mainGuard = text.Pattern(`^\s*==\s*["']__main__`)

func (f *file) start() int {
	switch {
	case path.Base(f.Path) == "__main__.py" || strings.HasPrefix(f.text.Text, "#!/"):
		return 1
	case f.Language == syntax.Python:
		for at := range f.text.Find("if __name__") {
			if mainGuard().MatchString(ahead(f.text.Text, at+len("if __name__"))) {
				return f.text.LineAt(at)
			}
		}
		return 0
	case f.Language == syntax.Go && !f.isGoCommand(), path.Base(f.Path) == "build.rs":
		return 0
	}
	for _, symbol := range f.symbols {
		isFree := symbol.Parent == "" && slices.Contains([]syntax.Language{syntax.Go, syntax.Rust, syntax.PlainC, syntax.CPP, syntax.Kotlin}, f.Language)
		isStatic := strings.Contains(symbol.Signature, "static") && (f.Language == syntax.Java || f.Language == syntax.CSharp)
		if symbol.Kind.IsCallable() && (isFree && symbol.Name == "main" || isStatic && strings.EqualFold(symbol.Name, "main")) {
			return symbol.Line
		}
	}
	return 0
}

func (f *file) isGoCommand() bool {
	for range f.text.Find("package main") {
		return f.Language == syntax.Go
	}
	return false
}

func (s *survey) entryPoints() []string {
	var entries []string
	for _, m := range s.manifests {
		for _, e := range m.Entries {
			entries = append(entries, fmt.Sprintf("%s: %s", place{m.Path, e.Line}, prose(e.Text, 200)))
		}
	}
	for _, f := range s.sources {
		above := path.Join(path.Dir(f.folder()), "__init__.py")
		if strings.HasSuffix("/"+f.Path, "/src/lib.rs") {
			entries = append(entries, fmt.Sprintf("%s: a library crate's root", place{f.Path, 1}))
		} else if _, err := s.ix.File(above); err != nil && path.Base(f.Path) == "__init__.py" && f.text.Lines() > 0 {
			entries = append(entries, fmt.Sprintf("%s: the package %s", place{f.Path, 1}, code(path.Base(f.folder()))))
		}
	}
	for _, at := range s.programs() {
		what := "a program"
		if f := s.byPath[at.path]; f.Language == syntax.Go {
			words, _ := describe(only(s.layout.byName[f.folder()].files, (*file).isGoCommand))
			what = cmp.Or(words, what)
		}
		entries = append(entries, fmt.Sprintf("%s: %s", at, what))
	}
	return entries
}

func (l *layout) layers() part {
	units := l.topDown(unitsListed)
	rows := each(units, func(u *unit) []string {
		imports := each(u.imports.labels(), folderName)
		if len(imports) > 0 {
			imports[0] += fmt.Sprintf(" (%s)", u.imports[u.imports.labels()[0]][0])
		}
		purpose, at := describe(u.files)
		if purpose != "" {
			purpose += fmt.Sprintf(" (%s)", at)
		}
		return []string{strconv.Itoa(u.layer), folderName(u.name), strconv.Itoa(len(u.files)), purpose, series(imports, 3)}
	})
	lead := fmt.Sprintf("A %s's layer is one above the highest that it imports, and layer 1 builds on nothing else here.", l.noun)
	if len(l.units) > len(units) {
		lead += fmt.Sprintf(" These are the %d largest and most connected of %d.", len(units), len(l.units))
	}
	drawing := diagram(l.topDown(unitsDrawn))
	if drawing != "" {
		caption := "An arrow is an import. One that a longer way implies is left out"
		if len(l.units) > unitsDrawn {
			caption += fmt.Sprintf(", as are all but the %d main %ss", unitsDrawn, l.noun)
		}
		drawing = paragraphs(drawing, caption+".")
	}
	header := "Layer|Folder|Files|Purpose|Imports most"
	if l.noun == "file" {
		header = strings.Replace(header, "Folder", "File", 1)
		for _, row := range rows {
			row[2] = ""
		}
	}
	return part{"Layers", lead, paragraphs(table(header, rows, unitsListed), drawing)}
}

// describe returns the first sentence of the comment on some files' package, and where that is.
func describe(files []*file) (string, place) {
	for _, f := range files {
		if words, at := f.packageComment(); words != "" {
			return prose(firstSentence(words), 160), f.at(at)
		}
	}
	return "", place{}
}

func (f *file) packageComment() (words string, offset int) {
	name, begins := path.Base(f.Path), len(f.text.Code)-len(strings.TrimLeft(f.text.Code, " \t\n"))
	if name == "__init__.py" && len(f.text.Strings) > 0 && f.text.Strings[0].Start <= begins+len(`r"""`) {
		docstring := f.text.Strings[0]
		return strings.TrimSpace(f.text.Text[docstring.Start:docstring.End]), docstring.Start
	}
	for _, c := range f.text.Comments {
		attached := c.End < begins && f.text.LineAt(c.End)+1 == f.text.LineAt(begins)
		inner := (name == "mod.rs" || name == "lib.rs" || name == "main.rs") && strings.HasPrefix(f.text.Text[c.Start:], "//!")
		if inner || attached && (f.Language == syntax.Go || name == "package-info.java") {
			var lines []string
			for _, line := range f.text.Prose(c) {
				lines = append(lines, line)
			}
			words = strings.TrimSpace(strings.Join(lines, "\n"))
			// Above a Go package's name may also stand a licence, a directive or a note on one file.
			if f.Language != syntax.Go || strings.HasPrefix(words, "Package ") ||
				f.isGoCommand() && strings.Contains(strings.ToLower(firstSentence(words)), path.Base(f.folder())) {
				return words, c.Start
			}
		}
	}
	return "", 0
}

func (s *survey) mostUsed() [][]string {
	var symbols []index.Symbol
	for _, f := range s.sources {
		symbols = append(symbols, only(f.symbols, func(d index.Symbol) bool {
			return d.Exported && d.Parent == "" && d.References > 2 && (d.Kind.IsType() || d.Kind.IsCallable())
		})...)
	}
	return each(first(byUse(symbols), 12), func(d index.Symbol) []string {
		return []string{code(d.Name), strconv.Itoa(d.References), place{d.Path, d.Line}.String(), summary(d)}
	})
}

func byUse(symbols []index.Symbol) []index.Symbol {
	return slices.SortedStableFunc(slices.Values(symbols), func(a, b index.Symbol) int { return b.References - a.References })
}

// summary is the start of a doc comment, unless that is only tags, a label or a TODO.
func summary(d index.Symbol) string {
	words, _, _ := strings.Cut(" "+firstSentence(d.Doc), " @")
	if len(strings.Fields(words)) < 2 || debtMarker().MatchString(strings.TrimSpace(words)) {
		return ""
	}
	return prose(words, 140)
}
