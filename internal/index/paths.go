package index

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/index/lexical"
	"gatekeeper/internal/index/parallel"
)

// pathTerms are the terms of a file's own name, and of the folders above it.
type pathTerms struct{ name, folders []lexical.Term }

// pathAnalyzer remembers the last folder, since files come in order of path.
type pathAnalyzer struct {
	*lexical.Analyzer
	folder      string
	folderTerms []lexical.Term
}

func (a *pathAnalyzer) termsOf(name string) (terms []lexical.Term) {
	for _, word := range lexical.Words(strings.ReplaceAll(name, "-", "_")) {
		terms = append(terms, a.Terms(word)...)
	}
	return terms
}

func (a *pathAnalyzer) analyse(file string) *pathTerms {
	if folder := folderOf(file); folder != a.folder {
		a.folder, a.folderTerms = folder, a.termsOf(folder)
	}
	return &pathTerms{name: a.termsOf(ownName(file)), folders: a.folderTerms}
}

// fillPathTerms gives each file its terms, unless it has them from before a refresh.
func (ix *Index) fillPathTerms() {
	var lacking []*file
	for i := range ix.files {
		if ix.files[i].terms == nil {
			lacking = append(lacking, &ix.files[i])
		}
	}
	newAnalyzer := func() *pathAnalyzer { return &pathAnalyzer{Analyzer: lexical.NewAnalyzer()} }
	parallel.With(len(lacking), newAnalyzer, func(a *pathAnalyzer, i int) {
		lacking[i].terms = a.analyse(lacking[i].Path)
	})
}

// folderOf is path.Dir for a path that is known to be clean, at a fraction of its cost.
func folderOf(file string) string {
	if slash := strings.LastIndexByte(file, '/'); slash >= 0 {
		return file[:slash]
	}
	return "."
}

// pathMatch is the query's terms in one file's path.
type pathMatch struct {
	file int
	pathTerms
}

// scorePaths matches the query with the name of each file, and with those of its folders.
func (r *ranking) scorePaths() {
	weights, worth := map[lexical.Term]float64{}, map[lexical.Term]float64{}
	for i, t := range r.query.terms {
		if t.field == lexical.Body {
			weights[t.Term], worth[t.Term] = t.weight, r.worth[i]
		}
	}
	for _, t := range r.query.scope() {
		weights[t] *= 2
	}
	matches := r.matchPaths(weights)
	inNames, inFolders := map[lexical.Term]int{}, map[lexical.Term]int{}
	for _, m := range matches {
		for _, t := range m.name {
			inNames[t]++
		}
		for _, t := range m.folders {
			inFolders[t]++
		}
	}
	files := r.ix.files
	name, folder := r.signal(fileName), r.signal(folderNames)
	for _, m := range matches {
		f := files[m.file]
		// This is how much of the name the query has.
		share := float64(len(m.name)) / float64(max(1, len(f.terms.name)))
		for _, t := range m.name {
			if f.table.Find(t) == nil && r.uses(ByPaths) {
				r.signal(wholeText)[m.file] += worth[t] * 0.6 // Code seldom repeats what its file is called.
			}
			name[m.file] += weights[t] * rarity(inNames[t], len(files)) * share / math.Sqrt(float64(len(m.name)))
		}
		for _, t := range m.folders {
			folder[m.file] += weights[t] * rarity(inFolders[t], len(files))
		}
	}
}

// matchPaths returns the files whose paths have a term with some weight.
func (r *ranking) matchPaths(weights map[lexical.Term]float64) (matches []pathMatch) {
	weighted := func(terms []lexical.Term) (found []lexical.Term) {
		for _, t := range terms {
			if weights[t] > 0 && !slices.Contains(found, t) {
				found = append(found, t)
			}
		}
		return found
	}
	r.ix.analysePaths()
	var folders, inFolders []lexical.Term
	for file, f := range r.ix.files {
		if !slices.Equal(f.terms.folders, folders) {
			folders, inFolders = f.terms.folders, weighted(f.terms.folders)
		}
		if inName := weighted(f.terms.name); inName != nil || inFolders != nil {
			matches = append(matches, pathMatch{file, pathTerms{inName, inFolders}})
		}
	}
	return matches
}

// ownName is a file's name without its ending, or its folder's if the file stands for that.
func ownName(file string) string {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	switch name {
	case "index", "mod", "__init__", "main", "lib":
		if dir := path.Dir(file); dir != "." {
			return path.Base(dir)
		}
	}
	return cmp.Or(name, path.Base(file))
}

// scoreNamed finds the files whose paths the query spells out. A name that many files have says less.
func (r *ranking) scoreNamed() {
	byName := map[string][]string{}
	for _, p := range r.query.paths() {
		byName[path.Base(p)] = append(byName[path.Base(p)], p)
	}
	if len(byName) == 0 {
		return
	}
	found := map[string][]int{}
	for file, f := range r.ix.files {
		for _, p := range byName[path.Base(f.Path)] {
			if strings.HasSuffix("/"+f.Path, "/"+p) || p == r.ix.Root+"/"+f.Path {
				found[p] = append(found[p], file)
			}
		}
	}
	named := r.signal(namedPath)
	for p, files := range found {
		for _, file := range files {
			if named[file] = max(named[file], 1/float64(len(files))); r.ix.files[file].Path == p && strings.Contains(p, "/") {
				named[file] = 1
			}
		}
	}
}
