package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"gatekeeper/internal/codebase"
	"gatekeeper/internal/control"
	"gatekeeper/internal/explore"
	"gatekeeper/internal/index"
	"gatekeeper/internal/symbol"
	"gatekeeper/internal/web/page"
)

// codebaseRoutes are the pages and the API of a repository's documents and map.
type codebaseRoutes struct {
	backend
	languageServers *symbol.Checkouts
}

func (h codebaseRoutes) route(mux *http.ServeMux, api huma.API, pages *screens) {
	for path, load := range map[string]func(*http.Request, control.Repository) (page.Screen, error){
		"docs": h.loadDocument, "docs/{document}": h.loadDocument,
		"map": h.loadMap, "map/files": h.loadIndexed, "map/file": h.loadSource, "map/symbol": h.loadSymbol,
	} {
		pages.routeStatic(mux, "/repositories/{repository}/"+path, h.ofRepository(load))
	}
	const prefix = "GET /api/repositories/{id}/"
	route(api, prefix+"docs", "listDocuments", "Get the codebase documents",
		func(ctx context.Context, in *ByID) (explore.Library, error) {
			p, err := h.Registry.Project(ctx, in.ID)
			if err != nil {
				return explore.Library{}, err
			}
			return codebaseOf(p).Documents(), nil
		})
	route(api, prefix+"map", "getMap", "Get the most important symbols, by file",
		func(ctx context.Context, in *ByID) (explore.Overview, error) {
			p, err := h.Registry.Project(ctx, in.ID)
			if err != nil {
				return explore.Overview{}, err
			}
			return codebaseOf(p).Map(ctx)
		})
	route(api, prefix+"map/files", "listIndexedFiles", "List the indexed files", h.listIndexed)
	route(api, prefix+"map/file", "getIndexedFile", "Get a file's text, outline and dependencies", h.getSource)
	route(api, prefix+"map/search", "searchCode", "Search the code", h.getHits)
	route(api, prefix+"map/symbol", "getSymbol", "Get a name's declarations and usages", h.getDeclarations)
}

func (h codebaseRoutes) loadDocument(r *http.Request, repository control.Repository) (page.Screen, error) {
	p, err := h.Registry.Project(r.Context(), repository.ID)
	if err != nil {
		return page.Screen{}, err
	}
	library := codebaseOf(p).Documents()
	name := r.PathValue("document")
	chosen := slices.IndexFunc(library.Documents, func(d codebase.Document) bool {
		return name == "" || strings.EqualFold(d.Name, name)
	})
	if err == nil && chosen < 0 && name != "" {
		err = missing{fmt.Errorf("this repository has no document %q; `gatekeeper docs` writes them", name)}
	}
	return page.Documents(repository, library, chosen), err
}

func (h codebaseRoutes) loadMap(r *http.Request, repository control.Repository) (page.Screen, error) {
	if query := r.URL.Query().Get("q"); strings.TrimSpace(query) != "" {
		p, err := h.Registry.Project(r.Context(), repository.ID)
		if err != nil {
			return page.Screen{}, err
		}
		hits, err := codebaseOf(p).Search(r.Context(), query)
		return page.Search(repository, query, hits), err
	}
	p, err := h.Registry.Project(r.Context(), repository.ID)
	if err != nil {
		return page.Screen{}, err
	}
	overview, err := codebaseOf(p).Map(r.Context())
	return page.Map(repository, overview), err
}

func (h codebaseRoutes) loadIndexed(r *http.Request, repository control.Repository) (page.Screen, error) {
	p, err := h.Registry.Project(r.Context(), repository.ID)
	if err != nil {
		return page.Screen{}, err
	}
	files, err := codebaseOf(p).IndexedFiles(r.Context())
	return page.IndexedFiles(repository, paged(r, files, entriesPerPage)), err
}

func (h codebaseRoutes) loadSource(r *http.Request, repository control.Repository) (page.Screen, error) {
	const linesPerPage = 1000
	p, err := h.Registry.Project(r.Context(), repository.ID)
	if err != nil {
		return page.Screen{}, err
	}
	source, err := codebaseOf(p).Source(r.Context(), r.URL.Query().Get("path"))
	all := strings.Split(source.Text, "\n")
	marked, _ := strconv.Atoi(r.URL.Query().Get("line"))
	stale := false
	if cited, _ := strconv.ParseInt(r.URL.Query().Get("cited"), 10, 64); cited > 0 && err == nil {
		marked = codebaseOf(p).CitedLine(r.Context(), source, marked, time.Unix(cited, 0))
		stale = marked == 0
	}
	lines := page.List[string]{Pager: page.Pager{Page: pageNumber(r), Query: r.URL.Query()}}
	if !r.URL.Query().Has("page") {
		lines.Page = (min(max(marked, 1), len(all))-1)/linesPerPage + 1
	}
	skipped := (lines.Page - 1) * linesPerPage
	lines.Items, lines.More = window(all, skipped, linesPerPage)
	return page.Source(repository, source, lines, skipped+1, marked, stale), err
}

func (h codebaseRoutes) loadSymbol(r *http.Request, repository control.Repository) (page.Screen, error) {
	p, err := h.Registry.Project(r.Context(), repository.ID)
	if err != nil {
		return page.Screen{}, err
	}
	found, err := h.withServers(p).Declarations(r.Context(), r.URL.Query().Get("name"))
	if err != nil {
		return page.Screen{}, err
	}
	return page.Symbol(repository, found, paged(r, slices.Concat(found[0].Usages, found[0].Possible), entriesPerPage)), nil
}

type indexedList struct {
	Files []index.File `json:"files"`
	Paged
}

func (h codebaseRoutes) listIndexed(ctx context.Context, in *struct {
	ByID
	Paging
}) (list indexedList, err error) {
	p, err := h.Registry.Project(ctx, in.ID)
	if err != nil {
		return list, err
	}
	all, err := codebaseOf(p).IndexedFiles(ctx)
	list.Files, list.Paged = pageOf(all, in.Paging)
	return list, err
}

func (h codebaseRoutes) getSource(ctx context.Context, in *struct {
	ByID
	Path string `query:"path" required:"true" doc:"From the repository's root."`
}) (explore.Source, error) {
	p, err := h.Registry.Project(ctx, in.ID)
	if err != nil {
		return explore.Source{}, err
	}
	return codebaseOf(p).Source(ctx, in.Path)
}

func (h codebaseRoutes) getHits(ctx context.Context, in *struct {
	ByID
	Query string `query:"q" required:"true" doc:"A name, or some words."`
}) (explore.Hits, error) {
	p, err := h.Registry.Project(ctx, in.ID)
	if err != nil {
		return explore.Hits{}, err
	}
	return codebaseOf(p).Search(ctx, in.Query)
}

type declarationList struct {
	Declarations []explore.Declaration `json:"declarations"`
}

func (h codebaseRoutes) getDeclarations(ctx context.Context, in *struct {
	ByID
	Name string `query:"name" required:"true" doc:"Such as Open, Store.Save or store.go:Open, or a symbol's id."`
}) (declarationList, error) {
	p, err := h.Registry.Project(ctx, in.ID)
	if err != nil {
		return declarationList{}, err
	}
	found, err := h.withServers(p).Declarations(ctx, in.Name)
	return declarationList{found}, err
}

// withServers returns a project's code, with the language servers that this server keeps for it.
func (h codebaseRoutes) withServers(p *control.Project) explore.Codebase {
	code := codebaseOf(p)
	code.Servers = h.languageServers
	return code
}
