package symbol

import (
	"cmp"
	"slices"
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/lsp"
	"gatekeeper/internal/text"
)

// line is one of a file's.
type line struct {
	path   string
	number int
}

// usages joins what a server, the index and the text say. A server does not see every file, such as
// one for another platform, so what the index is sure of stays.
func (f *Finder) usages(s index.Symbol, reply lsp.Reply) []index.Usage {
	indexed := slices.DeleteFunc(f.ix.Usages(s), func(u index.Usage) bool { return f.hidden(u.Path) })
	usages := f.fromServer(s, reply, indexed)
	confirmed := linesOf(usages)
	for _, u := range indexed {
		isRefuted := !u.Certain && reply.Server != "" && lsp.SameServer(s.Path, u.Path)
		if !confirmed[line{u.Path, u.Line}] && !isRefuted {
			u.Source = FromIndex
			usages = append(usages, u)
		}
	}
	usages = append(usages, f.inTemplates(s, usages)...)
	slices.SortStableFunc(usages, byPlace)
	return usages
}

func byPlace(a, b index.Usage) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line, a.Column-b.Column)
}

func linesOf(usages []index.Usage) map[line]bool {
	lines := map[line]bool{}
	for _, u := range usages {
		lines[line{u.Path, u.Line}] = true
	}
	return lines
}

// fromServer takes the kind of each usage from the index, where that has it too.
func (f *Finder) fromServer(s index.Symbol, reply lsp.Reply, indexed []index.Usage) []index.Usage {
	kinds := map[lsp.Place]syntax.Use{}
	for _, u := range indexed {
		kinds[lsp.Place{Path: u.Path, Line: u.Line, Column: u.Column}] = u.Kind
	}
	usages, seen := []index.Usage{}, map[lsp.Place]bool{{Path: s.Path, Line: s.Line, Column: s.Column}: true}
	texts := map[string][]string{}
	for _, at := range reply.References {
		if texts[at.Path] == nil {
			whole, _ := f.ix.Excerpt(at.Path, 1, 0)
			texts[at.Path] = strings.Split(whole.Text, "\n")
		}
		lines := texts[at.Path]
		if seen[at] || f.hidden(at.Path) || at.Line > len(lines) || at.Column > len(lines[at.Line-1]) {
			continue
		}
		seen[at] = true
		whole := lines[at.Line-1]
		m := index.Mention{Before: whole[:at.Column-1], After: strings.TrimPrefix(whole[at.Column-1:], s.Name)}
		if isComment(m) {
			continue
		}
		kind := kinds[at]
		if kind == "" || kind == syntax.Mention {
			kind = kindOf(m)
		}
		usages = append(usages, index.Usage{
			Path: at.Path, Line: at.Line, Column: at.Column, Kind: kind,
			Context: text.Line(whole, 200), Certain: true, Source: reply.Server,
		})
	}
	return usages
}

// inTemplates returns the likely usages in what no parser reads: a component's markup, a template, a script.
// They are those in a component that has the declaration in scope, and the calls of a name that only it has.
func (f *Finder) inTemplates(s index.Symbol, known []index.Usage) (usages []index.Usage) {
	listed := linesOf(known)
	listed[line{s.Path, s.Line}] = true
	inScope := map[string]bool{s.Path: true}
	for _, u := range known {
		inScope[u.Path] = true
	}
	isOnlyOne := len(f.declarationsOf(s.Name)) == 1
	for _, m := range f.mentionsOf(s.Name) {
		language := syntax.For(m.Path).Language
		isUnread := language.IsComponent() || language == syntax.Text && m.Role == tree.Source
		if m.Skip != "" || !isUnread || listed[line{m.Path, m.Line}] || isComment(m) {
			continue
		}
		if isOnlyOne && isCall(m) || language.IsComponent() && inScope[m.Path] && (isCall(m) || isBinding(m)) {
			listed[line{m.Path, m.Line}] = true
			usages = append(usages, usageOf(m, s.Name))
		}
	}
	return usages
}

// declarationsOf returns the places where a name is declared.
func (f *Finder) declarationsOf(name string) map[lsp.Place]bool {
	if f.declarations[name] == nil {
		f.declarations[name] = map[lsp.Place]bool{}
		for _, s := range f.ix.Symbols(name) {
			f.declarations[name][lsp.Place{Path: s.Path, Line: s.Line, Column: s.Column}] = true
		}
	}
	return f.declarations[name]
}

// Possible returns what is not among some declarations' usages, and may be one all the same. With them
// it has every line of the tree that looks like a call of the name. Those that seem to be of another
// declaration come last.
func (f *Finder) Possible(found []Found) []index.Usage {
	listed, names := map[line]bool{}, map[string]bool{}
	var possible []index.Usage
	add := func(u index.Usage) {
		if !listed[line{u.Path, u.Line}] && !f.hidden(u.Path) {
			listed[line{u.Path, u.Line}] = true
			possible = append(possible, u)
		}
	}
	for _, d := range found {
		for _, u := range d.Usages {
			listed[line{u.Path, u.Line}] = true
		}
	}
	for _, d := range found {
		if d.Source != FromIndex {
			for _, u := range f.ix.Usages(d.Symbol) {
				u.Source = FromIndex
				add(u)
			}
		}
		if names[d.Name] {
			continue
		}
		names[d.Name] = true
		if d.Kind == syntax.Method || d.Kind == syntax.Property {
			for _, u := range f.ix.PossibleUsages(d.Name) {
				u.Source = FromIndex
				add(u)
			}
		}
		for _, u := range f.inText(d.Name) {
			add(u)
		}
	}
	slices.SortStableFunc(possible, func(a, b index.Usage) int {
		return cmp.Or(doubt(a)-doubt(b), byPlace(a, b))
	})
	return possible
}

func doubt(u index.Usage) int {
	switch {
	case u.Other != "":
		return 2
	case u.Kind == inProse:
		return 1
	}
	return 0
}

// inText returns the mentions of a name that could be usages.
func (f *Finder) inText(name string) (usages []index.Usage) {
	declared := f.declarationsOf(name)
	meant := map[string]map[int]string{}
	for _, m := range f.mentionsOf(name) {
		if declared[lsp.Place{Path: m.Path, Line: m.Line, Column: m.Column}] || !couldBeUsage(m) {
			continue
		}
		if _, known := meant[m.Path]; !known {
			meant[m.Path] = f.ix.Meant(m.Path, name)
		}
		u := usageOf(m, name)
		u.Other = meant[m.Path][m.Line]
		usages = append(usages, u)
	}
	return usages
}

func usageOf(m index.Mention, name string) index.Usage {
	u := index.Usage{Path: m.Path, Line: m.Line, Column: m.Column, Kind: kindOf(m), Source: FromText}
	before := m.Before[max(0, len(m.Before)-100):]
	u.Context = text.Line(strings.ToValidUTF8(before+name+m.After, ""), 200)
	if m.Skip == tree.Excluded {
		u.Context = "(not shown: the file is excluded from the index)"
	}
	return u
}
