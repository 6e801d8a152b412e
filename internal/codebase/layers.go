package codebase

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

// unit is a folder's own source files or, in a tree with hardly any folders, one file.
type unit struct {
	name  string
	files []*file
	lines int
	// imports has, for each other unit, one place in every file that imports it.
	imports   tally
	importers int
	// below are the units that it imports, less any that would close a cycle, the most imported first.
	below []*unit
	// layer is 1 with nothing below, and otherwise one more than the highest below.
	layer int
}

// layout is the import graph between units.
type layout struct {
	noun string
	// units has the weightiest first.
	units  []*unit
	byName map[string]*unit
	unitOf func(file string) string
	// upward are the imports that were set aside to break cycles.
	upward []link
}

type link struct{ from, to *unit }

func (l link) places() []place { return l.from.imports[l.to.name] }

func (s *survey) newLayout() *layout {
	l := &layout{noun: "folder", byName: map[string]*unit{}, unitOf: path.Dir}
	folders := map[string]bool{}
	for _, f := range s.sources {
		folders[f.folder()] = true
	}
	if len(folders) < 3 && !slices.ContainsFunc(s.sources, func(f *file) bool { return f.Language == syntax.Go }) {
		l.noun, l.unitOf = "file", path.Clean
	}
	for _, f := range s.sources {
		name := l.unitOf(f.Path)
		if l.byName[name] == nil {
			l.byName[name] = &unit{name: name, imports: tally{}}
			l.units = append(l.units, l.byName[name])
		}
		u := l.byName[name]
		u.files, u.lines = append(u.files, f), u.lines+f.text.Lines()
	}
	var links []link
	for _, e := range s.edges {
		from, to := l.byName[l.unitOf(e.From)], l.byName[l.unitOf(e.To)]
		if from == nil || to == nil || from == to || !s.isSourceImport(e) {
			continue
		}
		known := from.imports[to.name]
		if known == nil {
			links, to.importers = append(links, link{from, to}), to.importers+1
		}
		if known == nil || known[len(known)-1].path != e.From {
			from.imports.add(to.name, place{e.From, e.Line})
		}
	}
	l.stack(links)
	slices.SortStableFunc(l.units, func(a, b *unit) int { return b.weight() - a.weight() })
	return l
}

// weight favours what is large, and what much else is tied to.
func (u *unit) weight() int { return u.lines + 200*(u.importers+len(u.imports)) }

var submodule = text.Pattern(`^\s*(pub\S*\s+)?mod\s`)

// isSourceImport leaves out tests' imports, and Rust's `mod name;`, which only says where code is.
func (s *survey) isSourceImport(e index.Edge) bool {
	from, to := s.byPath[e.From], s.byPath[e.To]
	return e.Kind == index.Imports && from != nil && to != nil && to.Role == tree.Source && !from.isTestLine(e.Line) &&
		(from.Language != syntax.Rust || !matchesLine(submodule(), from, e.Line))
}

func matchesLine(pattern *regexp.Regexp, f *file, line int) bool {
	return pattern.MatchString(f.text.Line(line))
}

// stack takes the links that most files make first, so that a cycle is broken at its weakest.
func (l *layout) stack(links []link) {
	slices.SortStableFunc(links, func(a, b link) int { return len(b.places()) - len(a.places()) })
	for _, k := range links {
		if k.to.reaches(k.from, map[*unit]bool{}) {
			l.upward = append(l.upward, k)
		} else {
			k.from.below = append(k.from.below, k.to)
		}
	}
	for _, u := range l.units {
		u.settle()
	}
}

func (u *unit) reaches(target *unit, seen map[*unit]bool) bool {
	if u == target || seen[u] {
		return u == target
	}
	seen[u] = true
	return slices.ContainsFunc(u.below, func(next *unit) bool { return next.reaches(target, seen) })
}

func (u *unit) settle() int {
	if u.layer == 0 {
		u.layer = 1
		for _, next := range u.below {
			u.layer = max(u.layer, next.settle()+1)
		}
	}
	return u.layer
}

// topDown returns the weightiest units, from the highest layer down.
func (l *layout) topDown(limit int) []*unit {
	return slices.SortedFunc(slices.Values(first(l.units, limit)), func(a, b *unit) int {
		return cmp.Or(b.layer-a.layer, strings.Compare(a.name, b.name))
	})
}

// diagram draws the imports between some units, less those that a longer way implies.
func diagram(units []*unit) string {
	shown := map[*unit]*unit{}
	for _, u := range units {
		shown[u] = &unit{name: u.name}
	}
	for u, drawn := range shown {
		drawn.below = each(only(u.below, func(next *unit) bool { return shown[next] != nil }), func(next *unit) *unit {
			return shown[next]
		})
	}
	var arrows []string
	labels := map[int]string{}
	for from, u := range units {
		for to, v := range units {
			if direct := shown[u].below; slices.Contains(direct, shown[v]) && !slices.ContainsFunc(direct, func(via *unit) bool {
				return via != shown[v] && via.reaches(shown[v], map[*unit]bool{})
			}) {
				arrows = append(arrows, fmt.Sprintf("  n%d --> n%d", from, to))
				labels[from], labels[to] = u.name, v.name
			}
		}
	}
	if arrows == nil {
		return ""
	}
	escape := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "`", "#96;", "&", "#38;",
		"%", "#37;")
	nodes := each(slices.Sorted(maps.Keys(labels)), func(i int) string {
		if labels[i] == "." {
			return fmt.Sprintf(`  n%d["(root)"]`, i)
		}
		return fmt.Sprintf(`  n%d["%s"]`, i, escape.Replace(labels[i]))
	})
	return "```mermaid\ngraph TD\n" + strings.Join(append(nodes, arrows...), "\n") + "\n```"
}

// ways returns a shortest chain of imports from a unit to each that it leads to.
func (l *layout) ways(from *unit) map[string][]string {
	ways := map[string][]string{from.name: {from.name}}
	for queue := []*unit{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range queue[0].imports.labels() {
			if ways[next] == nil {
				ways[next], queue = append(slices.Clone(ways[queue[0].name]), next), append(queue, l.byName[next])
			}
		}
	}
	return ways
}
