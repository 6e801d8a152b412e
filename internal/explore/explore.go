// Package explore answers questions about a checkout's code: its map, its symbols, searches and documents.
package explore

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gatekeeper/internal/codebase"
	"gatekeeper/internal/config"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/git"
	"gatekeeper/internal/index"
	"gatekeeper/internal/symbol"
)

// Codebase is a checkout's code.
type Codebase struct {
	Home config.Home
	Repo *git.Repo
	// Servers may be nil.
	Servers *symbol.Checkouts
}

const (
	overviewTokens = 3000
	searchLimit    = 30
	// declarationsFollowed bounds the work for a name, such as String, that hundreds of types declare.
	declarationsFollowed = 20
)

// Library is a repository's codebase documents.
type Library struct {
	Documents []codebase.Document `json:"documents"`
	// Warning says why some could not be read.
	Warning string `json:"warning,omitempty"`
}

// Documents returns those that have been written.
func (c Codebase) Documents() Library {
	documents, err := codebase.Read(c.Repo.Root)
	library := Library{Documents: documents}
	if err != nil {
		library.Warning = err.Error()
	}
	return library
}

// askIndex puts a question to a repository's index, which holds nothing ignored, secret or outside it.
func askIndex[T any](ctx context.Context, c Codebase, search bool, ask func(*index.Index) (T, error)) (found T, err error) {
	ix, err := index.Open(ctx, index.Options{Home: c.Home, Dir: c.Repo.Root, NoSearch: !search})
	if err != nil {
		return found, err
	}
	defer ix.Close()
	found, err = ask(ix)
	if _, absent := errors.AsType[*index.NotIndexedError](err); absent {
		err = errkind.NotFound("%w", err)
	}
	return found, err
}

// Overview is a repository's most important symbols, by file.
type Overview struct {
	Summary  index.Summary      `json:"summary"`
	Files    []index.MappedFile `json:"files"`
	Warnings []string           `json:"warnings,omitempty"`
}

// Map returns a repository's overview.
func (c Codebase) Map(ctx context.Context) (Overview, error) {
	return askIndex(ctx, c, false, func(ix *index.Index) (Overview, error) {
		m, err := ix.Map(index.MapOptions{Tokens: overviewTokens})
		files := slices.DeleteFunc(append([]index.MappedFile{}, ix.Contents(m)...), func(f index.MappedFile) bool {
			return len(f.Shown) == 0
		})
		return Overview{ix.Summary(), files, ix.Warnings}, err
	})
}

// IndexedFiles returns every file of a repository's index, in order of path.
func (c Codebase) IndexedFiles(ctx context.Context) ([]index.File, error) {
	return askIndex(ctx, c, false, func(ix *index.Index) ([]index.File, error) { return ix.Files(), nil })
}

// Hits are the symbols that a query names, and the pieces of code that best match it.
type Hits struct {
	Symbols []index.Symbol `json:"symbols"`
	Matches []index.Match  `json:"matches"`
	// More says that there are others, which match less well.
	More bool `json:"more,omitempty"`
}

// Search looks for a name or some words in a repository.
func (c Codebase) Search(ctx context.Context, query string) (Hits, error) {
	query = strings.TrimSpace(query)
	if query == "" {
		return Hits{}, errkind.Invalid("there is nothing to search for; give a name or a few words")
	}
	return askIndex(ctx, c, true, func(ix *index.Index) (Hits, error) {
		symbols := ix.Symbols(query)
		if len(symbols) == 0 {
			for _, name := range ix.SimilarNames(query) {
				if strings.EqualFold(name, query) {
					symbols = append(symbols, ix.Symbols(name)...)
				}
			}
		}
		matches, err := ix.Search(index.Query{Text: query, Limit: searchLimit + 1})
		return Hits{
			Symbols: append([]index.Symbol{}, symbols[:min(len(symbols), searchLimit)]...),
			Matches: append([]index.Match{}, matches[:min(len(matches), searchLimit)]...),
			More:    max(len(symbols), len(matches)) > searchLimit,
		}, err
	})
}

// Source is an indexed file, with its place among the others.
type Source struct {
	File         index.File     `json:"file"`
	Text         string         `json:"text"`
	Outline      []index.Symbol `json:"outline"`
	Dependencies []index.Edge   `json:"dependencies"`
	Dependents   []index.Edge   `json:"dependents"`
}

// Source returns one file of a repository's index.
func (c Codebase) Source(ctx context.Context, path string) (Source, error) {
	return askIndex(ctx, c, false, func(ix *index.Index) (Source, error) {
		file, err := ix.File(path)
		if err != nil {
			return Source{}, err
		}
		whole, err := ix.Excerpt(file.Path, 1, 0)
		if err != nil {
			return Source{}, err
		}
		outline, err := ix.Outline(file.Path)
		if err != nil {
			return Source{}, err
		}
		from, err := ix.Dependencies(file.Path)
		if err != nil {
			return Source{}, err
		}
		to, err := ix.Dependents(file.Path)
		return Source{file, whole.Text, outline, from, to}, err
	})
}

// Declaration is a symbol, with where it is used and what implements it.
type Declaration struct {
	Symbol          index.Symbol   `json:"symbol"`
	Usages          []index.Usage  `json:"usages"`
	Implementations []index.Symbol `json:"implementations"`
	// Possible have the name, and could not be tied to this declaration.
	Possible []index.Usage `json:"possible_usages,omitempty"`
	// Type is the declaration as a language server sees it.
	Type string `json:"type,omitempty"`
	symbol.Origin
}

// Declarations returns the most important symbols of a name, or the one with an id.
func (c Codebase) Declarations(ctx context.Context, name string) ([]Declaration, error) {
	return askIndex(ctx, c, false, func(ix *index.Index) (found []Declaration, err error) {
		servers, err := c.Servers.Of(c.Home, ix.Root)
		if err != nil {
			return nil, err
		}
		finder := symbol.NewFinder(ix, servers, nil)
		symbols, err := finder.Named(ctx, name)
		if err != nil {
			return nil, errkind.NotFound("%w", err)
		}
		if len(symbols) == 0 && strings.Count(name, ":") == 2 { // An id has a line, which any edit above it changes.
			symbols = ix.Symbols(name[:strings.LastIndex(name, ":")])
		}
		for _, d := range finder.Describe(ctx, symbols[:min(len(symbols), declarationsFollowed)], true) {
			found = append(found, Declaration{
				Symbol: d.Symbol, Usages: d.Usages, Implementations: ix.Implementations(d.Symbol),
				Possible: finder.Possible([]symbol.Found{d}), Type: d.Type, Origin: d.Origin,
			})
		}
		if found != nil {
			return found, nil
		}
		if similar := ix.SimilarNames(name); len(similar) > 0 {
			return nil, errkind.NotFound("no symbol is named %q; did you mean %s?", name, strings.Join(similar, ", "))
		}
		return nil, errkind.NotFound("no symbol is named %q; search the map for it", name)
	})
}
