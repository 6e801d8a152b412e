package graph

import (
	"slices"
	"strings"
	"unicode"

	"gatekeeper/internal/index/syntax"
)

// Certainty is how well the target of a use is known.
type Certainty int

// The certainties. A use is Likely or Possible when its receiver's type is not known: Likely if
// only one member in sight has its name, and otherwise Possible, with no target.
const (
	Certain Certainty = iota
	Likely
	Possible
)

// Use is the places where a file uses one symbol in one way.
type Use struct {
	Name      string
	Target    ID
	Use       syntax.Use
	Sites     []syntax.Position
	Certainty Certainty
}

// Uses returns what a file uses of the tree's symbols, its own included.
func (g *Graph) Uses(file int) []Use { return g.usesIn(file, map[string]thing{}) }

// SureUses is Uses with no guess from a name alone, which would read the symbols of the whole tree.
func (g *Graph) SureUses(file int) []Use { return g.usesIn(file, nil) }

func (g *Graph) usesIn(file int, guesses map[string]thing) []Use {
	if g.units[file].family == syntax.Text {
		return nil
	}
	w := user{resolver: g.resolver(), file: file, guesses: guesses}
	for i, imp := range g.head(file).Imports {
		if t := w.binding(file, i, aValue); t.is == aSymbol && imp.Module != "" {
			w.uses = append(w.uses, Use{imp.Name, t.id, syntax.Imported, []syntax.Position{{Line: imp.Line}}, Certain})
		}
	}
	for _, ref := range g.References(file) {
		if ref.Sites = w.nested(ref); len(ref.Sites) > 0 {
			w.add(ref)
		}
	}
	return w.uses
}

// user gathers one file's uses.
type user struct {
	*resolver
	file int
	uses []Use
	// guesses is nil if none are to be made.
	guesses map[string]thing
	sight   map[int]bool
}

// nested takes the sites that mean a function or type declared inside a function around them, and
// returns the rest.
func (w *user) nested(ref syntax.Reference) []syntax.Position {
	if ref.Qualifier != "" {
		return ref.Sites
	}
	u := w.unit(w.file)
	for _, i := range slices.Backward(u.named[ref.Name]) {
		s := &u.outline.Symbols[i]
		if !s.Nested || isMember(s) {
			continue
		}
		first, last := 0, 1<<30 // Inside an anonymous function, whose lines are not kept.
		for j := i - 1; j >= 0; j-- {
			if outer := &u.outline.Symbols[j]; outer.Name == s.Parent && outer.EndLine >= s.EndLine {
				first, last = outer.Line, outer.EndLine
				break
			}
		}
		var inside, outside []syntax.Position
		for _, site := range ref.Sites {
			if first <= site.Line && site.Line <= last {
				inside = append(inside, site)
			} else {
				outside = append(outside, site)
			}
		}
		if ref.Sites = outside; inside != nil {
			w.uses = append(w.uses, Use{ref.Name, ID{w.file, i}, ref.Use, inside, Certain})
		}
	}
	return ref.Sites
}

func (w *user) add(ref syntax.Reference) {
	var t thing
	wanted := want(ref.Use == syntax.AsType)
	if ref.Qualifier == "" {
		t = w.path(w.file, ref.Within, ref.Name, wanted)
	} else {
		t = w.member(w.file, w.path(w.file, ref.Within, ref.Qualifier, aValue), ref.Name, wanted)
	}
	switch f := w.units[w.file].family; {
	case t.is == aModule && f == syntax.TypeScript && ref.Use == syntax.Call:
		t = w.member(w.file, t, "default", aValue)
	case t.is == aSymbol && f == syntax.Rust && w.Symbol(t.id).Kind == syntax.Macro && ref.Use != syntax.Call:
		return
	case f == syntax.Go && ref.Qualifier == "" && ref.Use == syntax.Assignment &&
		(t.is != aSymbol || w.Symbol(t.id).Kind != syntax.Variable && w.Symbol(t.id).Kind != syntax.Constant):
		t = thing{is: unknown} // The name of a field, in a literal.
	}
	use := Use{Name: ref.Name, Target: t.id, Use: ref.Use, Sites: ref.Sites}
	switch t.is {
	case aSymbol:
	case unknown:
		use.Certainty = Possible
		if guess := w.guess(ref.Name); guess.is == aSymbol {
			use.Target, use.Certainty = guess.id, Likely
		}
	default:
		return
	}
	w.uses = append(w.uses, use)
}

// guess finds the one member of a name that the file can be taken to know. A plain word such as
// "get" is as likely to be a library's, so for those the whole tree must have only one.
func (w *user) guess(name string) thing {
	t, ok := w.guesses[name]
	if ok || w.guesses == nil {
		return t
	}
	var all, inSight []ID
	keep := func(ids []ID, id ID) []ID {
		if len(ids) == 0 || len(ids) == 1 && (w.Symbol(ids[0]).Parent != w.Symbol(id).Parent || ids[0].File != id.File && !w.Symbol(ids[0]).Bodiless && !w.Symbol(id).Bodiless) {
			return append(ids, id)
		}
		return ids
	}
	compound := strings.ContainsFunc(strings.Trim(name, "_"), func(r rune) bool { return r == '_' }) ||
		strings.ContainsFunc(name[1:], unicode.IsUpper)
	for _, id := range w.everywhere[w.units[w.file].family]()[name] {
		if !isMember(w.Symbol(id)) {
			continue
		}
		if all = keep(all, id); w.canSee(id.File) {
			inSight = keep(inSight, id)
		}
		if len(inSight) > 1 || len(all) > 1 && !compound {
			break
		}
	}
	switch {
	case len(inSight) == 1 && (compound || len(all) == 1):
		t = thing{is: aSymbol, id: inSight[0]}
	case len(all) == 1 && (compound || w.units[w.file].family == syntax.Ruby) && w.Symbol(all[0]).Exported:
		t = thing{is: aSymbol, id: all[0]}
	}
	w.guesses[name] = t
	return t
}

func (w *user) canSee(other int) bool {
	if w.sight == nil {
		w.sight = map[int]bool{w.file: true}
		if scope := w.scope(w.file); scope != nil {
			for _, file := range scope.files {
				w.sight[file] = true
			}
		}
		for i := range w.head(w.file).Imports {
			for _, file := range w.filesBehind(w.file, i) {
				w.sight[file] = true
			}
		}
	}
	return w.sight[other]
}
