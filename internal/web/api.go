package web

import (
	"context"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

func newAPI(mux *http.ServeMux, version string) huma.API {
	config := huma.DefaultConfig("gatekeeper", version)
	config.Info.Description = "Start, watch and steer runs. Fields may be added, and are never renamed or removed."
	// huma's own documentation page loads from a CDN, and its hook adds a link to every answer.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "/api/openapi", "", "", nil
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	return humago.New(mux, config)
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
	return huma.Operation{
		OperationID:  id,
		Method:       method,
		Path:         address,
		Summary:      summary,
		MaxBodyBytes: maxBody,
		Tags:         []string{strings.Split(address, "/")[2]},
	}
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
