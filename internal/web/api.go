package web

import (
	"context"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"gatekeeper/internal/control"
)

func (s *Server) routeAPI(mux *http.ServeMux) huma.API {
	config := huma.DefaultConfig("gatekeeper", s.Version)
	config.Info.Description = "Start, watch and steer runs. Fields may be added, and are never renamed or removed."
	// huma's own documentation page loads from a CDN, and its hook adds a link to every answer.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "/api/openapi", "", "", nil
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	api := humago.New(mux, config)

	route(api, "GET /api/repositories", "listRepositories", "List the repositories", s.listRepositories)
	route(api, "POST /api/repositories", "addRepository", "Add a repository", s.postRepository)
	route(api, "DELETE /api/repositories/{id}", "removeRepository", "Remove a repository from the list", s.deleteRepository)
	route(api, "GET /api/repositories/{id}/files", "listFiles", "List a folder's subfolders and markdown files", s.listFiles)
	route(api, "GET /api/plans", "listPlans", "List a repository's plans", s.listPlans)
	route(api, "POST /api/plans", "createPlan", "Create a plan", s.postPlan)
	route(api, "GET /api/plans/preview", "previewPlan", "Preview a run", s.getPreview)
	route(api, "POST /api/plans/execute", "executePlan", "Queue a run of a plan", s.postExecute)
	s.routeRuns(api)
	return api
}

// schemaName tells apart the types that share a name in different packages.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, from := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if !strings.HasPrefix(t.PkgPath(), "gatekeeper/") || from == "web" {
		return name
	}
	// Generated clients have these names, which are from before the types had packages of their own.
	switch from {
	case "author", "explore":
		from = "control"
	case "git":
		from = "workspace"
	}
	return strings.ToUpper(from[:1]) + from[1:] + name
}

// operation describes a route, given as a method and a path.
func operation(pattern, id, summary string) huma.Operation {
	method, address, _ := strings.Cut(pattern, " ")
	return huma.Operation{OperationID: id, Method: method, Path: address, Summary: summary, MaxBodyBytes: maxBody, Tags: []string{strings.Split(address, "/")[2]}}
}

type reply[T any] struct{ Body T }

// route registers a handler that answers with JSON.
func route[In, Out any](api huma.API, pattern, id, summary string, handle func(context.Context, *In) (Out, error)) {
	op := operation(pattern, id, summary)
	huma.Register(api, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		if op.Method != http.MethodGet {
			ctx = context.WithoutCancel(ctx)
		}
		out, err := handle(ctx, in)
		return &reply[Out]{out}, apiError(err, op.Method)
	})
}

func apiError(err error, method string) error {
	if err == nil {
		return nil
	}
	return huma.NewError(statusOf(err, method), err.Error())
}

// Paging is the query of a list. It and the other types that are embedded are exported for huma's sake.
type Paging struct {
	Offset int `query:"offset" minimum:"0" maximum:"1000000000"`
	Limit  int `query:"limit" minimum:"1" maximum:"500" default:"100"`
}

// Paged is the end of a list's answer.
type Paged struct {
	NextOffset int `json:"nextOffset,omitempty" doc:"The offset of the next page. The last page has none."`
}

func (p Paging) end(more bool) Paged {
	if !more {
		return Paged{}
	}
	return Paged{p.Offset + p.Limit}
}

func pageOf[T any](all []T, p Paging) ([]T, Paged) {
	items, more := window(all, p.Offset, p.Limit)
	return items, p.end(more)
}

type repositoryList struct {
	Repositories []control.Repository `json:"repositories"`
	Paged
}

func (s *Server) listRepositories(ctx context.Context, in *Paging) (list repositoryList, err error) {
	all, err := s.repositories(ctx)
	list.Repositories, list.Paged = pageOf(all, *in)
	return list, err
}

type newRepository struct {
	Path string `json:"path" minLength:"1" doc:"Any folder inside the checkout, as a whole path; or a remote's URL."`
}

type oneRepository struct {
	Repository control.Repository `json:"repository"`
}

func (s *Server) postRepository(ctx context.Context, in *struct{ Body newRepository }) (oneRepository, error) {
	repository, err := s.Registry.AddRepository(ctx, in.Body.Path)
	return oneRepository{repository}, err
}

// ByID is the address of a repository, a run or a schedule.
type ByID struct {
	ID string `path:"id"`
}

func (s *Server) deleteRepository(ctx context.Context, in *ByID) (oneRepository, error) {
	repository, err := s.Registry.Repository(ctx, in.ID)
	if err == nil {
		err = s.Registry.RemoveRepository(ctx, in.ID)
	}
	return oneRepository{repository}, err
}

type fileList struct {
	Files []control.Entry `json:"files"`
	Paged
}

func (s *Server) listFiles(ctx context.Context, in *struct {
	ByID
	Path string `query:"path" doc:"A folder, from the repository's root."`
	Paging
}) (list fileList, err error) {
	p, err := s.Registry.Project(ctx, in.ID)
	if err != nil {
		return list, err
	}
	all, err := p.Plans().Browse(in.Path)
	list.Files, list.Paged = pageOf(all, in.Paging)
	return list, err
}
