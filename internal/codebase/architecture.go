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
	"gatekeeper/internal/text"
)

const (
	unitsDrawn  = 25
	unitsListed = 60
)

var languageNames = map[syntax.Language]string{
	syntax.Go: "Go", syntax.TypeScript: "TypeScript", syntax.JavaScript: "JavaScript",
	syntax.Python: "Python", syntax.Rust: "Rust", syntax.Java: "Java",
	syntax.PlainC: "C", syntax.CPP: "C++", syntax.CSharp: "C#",
	syntax.Ruby: "Ruby", syntax.PHP: "PHP", syntax.Kotlin: "Kotlin",
	syntax.Vue: "Vue", syntax.Svelte: "Svelte",
}

func (s *survey) architecture() []part {
	l := s.layout
	upward := each(l.upward, func(k link) string {
		return fmt.Sprintf("%s imports %s in %s, as at %s",
			folderName(k.from.name), folderName(k.to.name), text.Count(len(k.places()), "file"), k.places()[0])
	})
	return []part{
		{heading: "Entry points", body: bullets(s.entryPoints(), 15)},
		{"Where things are added", "", table("To add|Put it in|Imitate|Wire it in as at", s.whereToAdd(), 20)},
		l.layers(),
		{
			"Imports against the layers",
			"Each of these closes a cycle between " + l.noun + "s, and was set aside to find the layers.", bullets(upward, 10),
		},
		{"Most used declarations", "", table("Name|Where|What it is", s.mostUsed(), 12)},
	}
}

// programs returns where each program starts. Those that bring in the most code come first.
func (s *survey) programs() []place {
	var found []place
	reach := map[string]int{}
	for _, u := range s.layout.units {
		for _, f := range u.files {
			if line := f.start(); line > 0 {
				found = append(found, place{f.Path, line})
				if isTooling(f.Path) {
					continue
				}
				for name := range s.layout.ways(u) {
					reach[f.Path] += s.layout.byName[name].lines
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b place) int { return reach[b.path] - reach[a.path] })
	// A module may also run alone, as a demonstration. A program's name tells it from those.
	isNamedSo := func(at place) bool {
		return slices.Contains([]string{"main", "__main__", "app", "cli", "server", "manage", "index"}, stemOf(at.path))
	}
	found = append(only(found, isNamedSo), only(found, func(at place) bool { return !isNamedSo(at) })...)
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

// entryPoints has what the manifests name, then the programs, the libraries and last the tools.
func (s *survey) entryPoints() []string {
	var declared, programs, tools []string
	for _, m := range s.manifests {
		for _, e := range m.Entries {
			declared = append(declared, fmt.Sprintf("%s: %s", place{m.Path, e.Line}, prose(e.Text, 200)))
		}
	}
	for _, at := range s.programs() {
		what := "a program"
		if f := s.byPath[at.path]; f.Language == syntax.Go {
			words, _ := describe(only(s.layout.byName[f.folder()].files, (*file).isGoCommand))
			what = cmp.Or(words, what)
		}
		if isTooling(at.path) {
			tools = append(tools, fmt.Sprintf("%s: %s", at, strings.Replace(what, "a program", "a script", 1)))
		} else {
			programs = append(programs, fmt.Sprintf("%s: %s", at, what))
		}
	}
	return slices.Concat(declared, programs, s.libraries(), s.goLibraries(), tools)
}

// libraries returns the roots of Rust's crates and of Python's packages.
func (s *survey) libraries() (entries []string) {
	for _, f := range s.sources {
		what := ""
		isTop := !s.has(path.Join(path.Dir(f.folder()), "__init__.py"))
		switch {
		case strings.HasSuffix("/"+f.Path, "/src/lib.rs"):
			what = "a library crate's root"
		case isTop && path.Base(f.Path) == "__init__.py" && f.text.Lines() > 0:
			what = "the package " + code(path.Base(f.folder()))
		default:
			continue
		}
		inside := only(s.sources, func(other *file) bool { return strings.HasPrefix(other.Path, f.folder()+"/") })
		if main := mainDeclarations(inside); len(main) > 0 {
			what += ", whose most used names are " + namesOf(first(main, 3))
		}
		entries = append(entries, fmt.Sprintf("%s: %s", place{f.Path, 1}, what))
	}
	return entries
}

func namesOf(symbols []index.Symbol) string {
	return strings.Join(each(symbols, func(d index.Symbol) string { return code(d.Name) }), ", ")
}

// goLibraries returns the packages that a module's own path imports.
func (s *survey) goLibraries() (entries []string) {
	for _, m := range s.manifests {
		files := only(s.sources, func(f *file) bool {
			return f.Language == syntax.Go && f.folder() == path.Dir(m.Path) && !f.isGoCommand()
		})
		if main := mainDeclarations(files); path.Base(m.Path) == "go.mod" && len(main) > 0 {
			at := place{main[0].Path, main[0].Line}
			entries = append(entries, fmt.Sprintf("%s: a library, whose most used names are %s", at, namesOf(first(main, 3))))
		}
	}
	return entries
}

// mainDeclarations returns the exported types and functions of some files, the most used first.
func mainDeclarations(files []*file) (symbols []index.Symbol) {
	for _, f := range files {
		symbols = append(symbols, only(f.symbols, func(d index.Symbol) bool {
			return d.Exported && d.Parent == "" && (d.Kind.IsType() || d.Kind.IsCallable())
		})...)
	}
	return byUse(symbols)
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
		start := ""
		for _, d := range first(mainDeclarations(u.files), 1) {
			start = fmt.Sprintf("%s (%s)", code(d.Name), place{d.Path, d.Line})
		}
		return []string{strconv.Itoa(u.layer), folderName(u.name), start, purpose, series(imports, 3)}
	})
	lead := fmt.Sprintf("A %s's layer is one above the highest that it imports, and layer 1 builds on nothing else here.",
		l.noun)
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
	header := "Layer|Folder|Start with|Purpose|Imports most"
	if l.noun == "file" {
		header = strings.Replace(header, "Folder", "File", 1)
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
		inner := (name == "mod.rs" || name == "lib.rs" || name == "main.rs") &&
			strings.HasPrefix(f.text.Text[c.Start:], "//!")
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
	symbols := only(mainDeclarations(s.sources), func(d index.Symbol) bool { return d.References > 2 })
	return each(first(symbols, 12), func(d index.Symbol) []string {
		return []string{code(d.Name), place{d.Path, d.Line}.String(), summary(d)}
	})
}

func byUse(symbols []index.Symbol) []index.Symbol {
	return slices.SortedStableFunc(slices.Values(symbols), func(a, b index.Symbol) int {
		return b.References - a.References
	})
}

// summary is the start of a doc comment, unless that is only tags, a label or a TODO.
func summary(d index.Symbol) string {
	words, _, _ := strings.Cut(" "+firstSentence(d.Doc), " @")
	if len(strings.Fields(words)) < 2 || debtMarker().MatchString(strings.TrimSpace(words)) {
		return ""
	}
	return prose(words, 140)
}
