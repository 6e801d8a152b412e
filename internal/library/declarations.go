package library

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
)

// mostParsed bounds the time that one answer takes.
const mostParsed = 300

// sourceFile is a library's file, parsed.
type sourceFile struct {
	path    string
	lines   []string
	outline *syntax.Outline
}

// declaration is a symbol in a library's file.
type declaration struct {
	syntax.Symbol
	file *sourceFile
}

// files returns the library's source files without its tests, the nearest to its top first. It follows no links.
func (l installed) files() (files []string) {
	_ = filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || path == l.dir:
		case entry.IsDir() && (l.isFlat || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular() && hasEnding(path, l.endings):
			if role := tree.RoleOf(strings.TrimPrefix(path, l.dir+"/"), nil); role == tree.Source || role == tree.Generated {
				files = append(files, path)
			}
		}
		return nil
	})
	slices.SortStableFunc(files, byDepth)
	return files
}

// parse reads those of some files that have a word in them.
func parse(paths []string, word string) (parsed []*sourceFile) {
	var sources []string
	for _, path := range paths {
		if source := read(path); source != "" && strings.Contains(source, word) {
			parsed, sources = append(parsed, &sourceFile{path: path}), append(sources, source)
		}
		if len(parsed) == mostParsed {
			break
		}
	}
	parallel.Each(len(parsed), func(i int) {
		outline, _, _ := syntax.For(parsed[i].path).Parse(sources[i])
		parsed[i].lines, parsed[i].outline = strings.Split(sources[i], "\n"), cmp.Or(outline, &syntax.Outline{})
	})
	return parsed
}

func declarationsIn(files []*sourceFile, wanted func(syntax.Symbol) bool) (found []declaration) {
	for _, file := range files {
		for _, s := range file.outline.Symbols {
			if !s.Nested && wanted(s) {
				found = append(found, declaration{s, file})
			}
		}
	}
	return found
}

// withParts returns a library and all its parts, each once, the nearest first.
func (l installed) withParts() []installed {
	all := []installed{l}
	for i := 0; i < len(all); i++ {
		for _, part := range all[i].parts {
			if !slices.ContainsFunc(all, func(known installed) bool { return known.dir == part.dir }) {
				all = append(all, part)
			}
		}
	}
	return all
}

// search returns the declarations of the last of some names. Of those it keeps the ones that best fit
// the names before it, which may be a type's or a module's, and says how well they do.
func (l installed) search(names []string) (found []declaration, fit int) {
	name, outer := names[len(names)-1], ""
	if len(names) > 1 {
		outer = names[len(names)-2]
	}
	found = declarationsIn(parse(slices.Concat(l.entries, l.others()), name), func(s syntax.Symbol) bool {
		return s.Name == name && s.Kind != syntax.Module
	})
	for _, d := range found {
		fit = max(fit, l.fit(d, outer))
	}
	return slices.DeleteFunc(found, func(d declaration) bool { return l.fit(d, outer) < fit }), fit
}

// fit is above zero. Each reason to prefer a declaration outweighs all those after it.
func (l installed) fit(d declaration, outer string) (score int) {
	inside := strings.TrimPrefix(d.file.path, l.dir)
	for _, holds := range []bool{
		outer != "" && d.Parent == outer,
		d.Parent == "" && slices.Contains(splitNames(inside), outer),
		d.Parent == "",
		d.Exported,
		slices.Contains(l.entries, d.file.path),
	} {
		score *= 2
		if holds {
			score++
		}
	}
	const deepest = 16
	return score*deepest + max(1, deepest-strings.Count(inside, "/"))
}

// others returns the files that are not entries.
func (l installed) others() []string {
	return slices.DeleteFunc(l.files(), func(path string) bool { return slices.Contains(l.entries, path) })
}

// members returns a type's public ones. In Go and Rust, they may be in any of the library's files.
func (l installed) members(of declaration) []declaration {
	files := []*sourceFile{of.file}
	if language := syntax.For(of.file.path).Language; language == syntax.Go || language == syntax.Rust {
		files = parse(l.files(), of.Name)
	}
	return declarationsIn(files, func(s syntax.Symbol) bool {
		return s.Parent == of.Name && (s.Exported && !strings.HasPrefix(s.Name, "_") || s.Name == "__init__" || s.Name == "__call__")
	})
}

// offered returns what an import of the library gives: what its entries declare, and what they pass on.
func (l installed) offered() []declaration {
	entries := parse(l.entries, "")
	isTop := func(s syntax.Symbol) bool { return s.Parent == "" && s.Exported && !strings.HasPrefix(s.Name, "__") }
	found := declarationsIn(entries, isTop)
	if l.isFlat {
		return found
	}
	passedOn := map[string]bool{}
	for _, entry := range entries {
		for _, imported := range entry.outline.Imports {
			passedOn[imported.Name] = true
		}
	}
	// The entries of a Node package already follow each `export *`.
	all := len(entries) == 0 || passedOn["*"] && len(entries) == 1 && len(found) < mostParsed/10
	isPassedOn := func(s syntax.Symbol) bool { return isTop(s) && (all || passedOn[s.Name]) }
	return append(found, declarationsIn(parse(l.others(), ""), isPassedOn)...)
}
