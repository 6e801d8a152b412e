package codebase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/text"
)

// A listing of everything would be longer than anyone reads, so these share out the room.
const (
	modulesListed      = 50
	declarationsListed = 300
	namesListed        = 30
)

// module is what other code imports by one name: a folder in Go and Java, and elsewhere a file.
type module struct {
	name     string
	internal bool
	exported []index.Symbol
	// uses counts the ties from other modules' files, and users those to each declaration.
	uses  int
	users map[string]int
}

func (s *survey) apiSurface() []part {
	var routes [][]string
	for _, f := range s.sources {
		routes = append(routes, each(f.routes(), func(r route) []string { return []string{r.method, code(r.path), r.at.String()} })...)
	}
	modules := s.modules()
	public, internal := only(modules, func(m *module) bool { return !m.internal }), only(modules, func(m *module) bool {
		return m.internal
	})
	room := max(modulesListed-len(public), modulesListed/5)
	share := max(5, declarationsListed/max(1, min(len(public), modulesListed)+min(len(internal), room)))
	return []part{
		{
			"HTTP routes", "Paths are as written where they are declared, without any prefix that a router adds.",
			table("Method|Path|Where", routes, 200),
		},
		listModules("Exported declarations", "", public, modulesListed, share),
		listModules("Exported within the project", "By their paths, these are not for use from outside.", internal,
			room, share),
	}
}

func (f *file) module() string {
	if slices.Contains([]syntax.Language{syntax.Go, syntax.Java, syntax.Kotlin, syntax.CSharp}, f.Language) {
		return f.folder()
	}
	return f.Path
}

// modules returns those that export anything. What most files of other modules use comes first.
func (s *survey) modules() []*module {
	var all []*module
	byName := map[string]*module{}
	for _, f := range only(s.sources, func(f *file) bool { return !f.isGoCommand() }) {
		name := f.module()
		if byName[name] == nil {
			byName[name] = &module{name: name, users: map[string]int{}, internal: slices.ContainsFunc(strings.Split(name,
				"/"), func(piece string) bool {
				return piece == "internal" || strings.HasPrefix(piece, "_") && !strings.HasPrefix(piece, "__")
			})}
			all = append(all, byName[name])
		}
		byName[name].exported = append(byName[name].exported, only(f.symbols, func(d index.Symbol) bool { return d.Exported })...)
	}
	for _, e := range s.edges {
		from, to := s.byPath[e.From], s.byPath[e.To]
		if from == nil || to == nil || e.Kind == index.Imports || from.module() == to.module() || byName[to.module()] == nil {
			continue
		}
		m := byName[to.module()]
		m.uses++
		for _, name := range e.Symbols {
			m.users[name]++
		}
	}
	for _, m := range all {
		m.keepReachable()
		slices.SortStableFunc(m.exported, func(a, b index.Symbol) int { return m.worth(b) - m.worth(a) })
	}
	slices.SortStableFunc(all, func(a, b *module) int { return b.uses - a.uses })
	return only(all, func(m *module) bool { return len(m.exported) > 0 })
}

func (m *module) worth(d index.Symbol) int {
	if d.Parent == "" && (d.Kind.IsCallable() || d.Kind.IsType()) {
		return 2*m.users[d.Name] + 1
	}
	return m.users[d.Qualified()]
}

// keepReachable drops fields, repeated overloads, and the members of what is not itself exported.
func (m *module) keepReachable() {
	owners, listed := map[string]bool{"": true}, map[string]bool{}
	for _, d := range m.exported {
		owners[d.Name] = owners[d.Name] || d.Kind.IsType() || d.Kind == syntax.Module
	}
	m.exported = only(byUse(m.exported), func(d index.Symbol) bool {
		isValue := d.Parent == "" && (d.Kind == syntax.Constant || d.Kind == syntax.Variable)
		if listed[d.Qualified()] || !owners[d.Parent] || strings.HasPrefix(d.Name, "__") ||
			!isValue && !d.Kind.IsCallable() && !d.Kind.IsType() {
			return false
		}
		listed[d.Qualified()] = true
		return true
	})
}

func listModules(heading, lead string, modules []*module, limit, share int) part {
	shown := slices.SortedFunc(slices.Values(first(modules, limit)), func(a, b *module) int {
		return strings.Compare(a.name, b.name)
	})
	if len(modules) > limit {
		lead += fmt.Sprintf(" These are the %d most used of %d modules.", limit, len(modules))
	}
	if slices.ContainsFunc(shown, func(m *module) bool { return len(m.exported) > share }) {
		lead += fmt.Sprintf(" A module shows its %d main declarations in full, going by what other modules use; `gatekeeper symbol NAME` shows any other.", share)
	}
	return part{heading, strings.TrimSpace(lead), paragraphs(each(shown, func(m *module) string {
		listed := slices.SortedFunc(slices.Values(first(m.exported, share)), func(a, b index.Symbol) int {
			return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line)
		})
		others := ""
		if len(m.exported) > share {
			others = "Also " + series(each(m.exported[share:], func(d index.Symbol) string { return code(d.Qualified()) }),
				namesListed) + "."
		}
		return paragraphs("### "+folderName(m.name), bullets(each(listed, declaration), share), others)
	})...)}
}

func declaration(d index.Symbol) string {
	signature := text.Line(cmp.Or(d.Signature, d.Name), 160)
	if d.Kind == syntax.Constant || d.Kind == syntax.Variable {
		// Its value could be a secret.
		signature, _, _ = strings.Cut(strings.ReplaceAll(signature, "=>", "\x00"), "=")
		signature = strings.ReplaceAll(signature, "\x00", "=>")
	}
	line := code(signature)
	if d.Parent != "" && !strings.Contains(signature, d.Parent) {
		line += " of " + code(d.Parent)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", line, place{d.Path, d.Line}, summary(d)), ": ")
}
