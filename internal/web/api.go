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
	"gatekeeper/internal/record"
)

func (s *Server) routeAPI(mux *http.ServeMux) {
	config := huma.DefaultConfig("gatekeeper", s.Version)
	config.Info.Description = "Start, watch and steer runs. Fields may be added, and are never renamed or removed."
	// huma's own documentation page loads from a CDN, and its hook adds a link to every answer.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "/api/openapi", "", "", nil
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	api := humago.New(mux, config)

	route(api, "GET /api/repositories", "List the repositories", s.listRepositories)
	route(api, "POST /api/repositories", "Add a repository", s.postRepository)
	route(api, "DELETE /api/repositories/{id}", "Remove a repository from the list", s.deleteRepository)
	route(api, "GET /api/repositories/{id}/files", "List a folder's subfolders and markdown files", s.listFiles)
	route(api, "GET /api/plans", "List a repository's plans", s.listPlans)
	route(api, "POST /api/plans", "Create a plan", s.postPlan)
	route(api, "GET /api/plans/preview", "Preview a run", s.getPreview)
	route(api, "POST /api/plans/execute", "Queue a run of a plan", s.postExecute)
	s.routeRuns(api)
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
	return strings.ToUpper(from[:1]) + from[1:] + name
}

// operation describes a route, given as a method and a path. Its id is its summary's words.
func operation(pattern, summary string) huma.Operation {
	method, address, _ := strings.Cut(pattern, " ")
	id := strings.ToLower(strings.NewReplacer(" a ", "-", " an ", "-", " the ", "-", "'s ", "-", " ", "-").Replace(summary))
	return huma.Operation{OperationID: id, Method: method, Path: address, Summary: summary, MaxBodyBytes: maxBody, Tags: []string{strings.Split(address, "/")[2]}}
}

type reply[T any] struct{ Body T }

// route registers a handler that answers with JSON.
func route[In, Out any](api huma.API, pattern, summary string, handle func(context.Context, *In) (Out, error)) {
	op := operation(pattern, summary)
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
	Path string `json:"path" minLength:"1" doc:"Any folder inside the checkout, as a whole path."`
}

type oneRepository struct {
	Repository control.Repository `json:"repository"`
}

func (s *Server) postRepository(ctx context.Context, in *struct{ Body newRepository }) (oneRepository, error) {
	repository, err := s.Registry.AddRepository(ctx, in.Body.Path)
	return oneRepository{repository}, err
}

// ByID is the address of a repository or a run.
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
	all, err := s.Registry.Browse(ctx, in.ID, in.Path)
	list.Files, list.Paged = pageOf(all, in.Paging)
	return list, err
}

type planInfo struct {
	Path        string     `json:"path"`
	FilePath    string     `json:"filePath" doc:"The same as path."`
	Title       string     `json:"title"`
	Description string     `json:"description"`
	Completed   int        `json:"completed"`
	Steps       []planStep `json:"steps"`
	RunID       string     `json:"runId,omitempty" doc:"The plan's unfinished run."`
	RunState    string     `json:"runState,omitempty"`
	Warnings    []string   `json:"warnings,omitempty"`
	Error       string     `json:"error,omitempty" doc:"Why the file cannot be read as a plan."`
}

type planStep struct {
	ID         string           `json:"id"`
	StepNumber int              `json:"stepNumber"`
	Line       int              `json:"line"`
	Title      string           `json:"title"`
	Content    string           `json:"content"`
	State      record.StepState `json:"state"`
	Done       bool             `json:"done"`
}

func describePlan(pp control.PlanProgress) planInfo {
	info := planInfo{Path: pp.Name, FilePath: pp.Name, Steps: []planStep{}}
	if pp.Err != nil {
		info.Error = pp.Err.Error()
		return info
	}
	info.Title, info.Description, info.Completed = pp.Plan.Title, pp.Plan.Context, pp.Completed()
	if pp.Run != nil {
		info.RunID, info.RunState = pp.Run.ID, string(pp.Run.State)
	}
	for _, remark := range pp.Plan.Remarks {
		info.Warnings = append(info.Warnings, remark.At(pp.Name))
	}
	for i, step := range pp.Plan.Steps {
		state := pp.Steps[i].State
		info.Steps = append(info.Steps, planStep{step.ID, i + 1, step.Line, step.Title, step.Body, state, state == record.StepCompleted})
	}
	return info
}

type planList struct {
	Plans []planInfo `json:"plans"`
	Paged
}

func (s *Server) listPlans(ctx context.Context, in *struct {
	RepositoryID string `query:"repositoryId" required:"true"`
	Paging
}) (planList, error) {
	all, err := s.Registry.Plans(ctx, in.RepositoryID)
	plans, end := pageOf(all, in.Paging)
	list := planList{Plans: []planInfo{}, Paged: end}
	for _, pp := range plans {
		list.Plans = append(list.Plans, describePlan(pp))
	}
	return list, err
}

type newPlan struct {
	RepositoryID string `json:"repositoryId"`
	Content      string `json:"content" doc:"Markdown."`
	FileName     string `json:"fileName,omitempty" doc:"A name within .gatekeeper/plans/. By default it comes from the plan's title."`
}

type createdPlan struct {
	Path string `json:"path"`
}

func (s *Server) postPlan(ctx context.Context, in *struct{ Body newPlan }) (createdPlan, error) {
	name, err := s.Registry.CreatePlan(ctx, in.Body.RepositoryID, in.Body.FileName, in.Body.Content)
	return createdPlan{name}, err
}

type preview struct {
	Plan   planInfo      `json:"plan"`
	Gates  []previewGate `json:"gates"`
	Agent  string        `json:"agent"`
	Branch string        `json:"branch"`
}

type previewGate struct {
	Name     string `json:"name"`
	Run      string `json:"run"`
	Dir      string `json:"dir"`
	Detected bool   `json:"detected"`
}

func (s *Server) getPreview(ctx context.Context, in *struct {
	RepositoryID string `query:"repositoryId" required:"true"`
	PlanFilePath string `query:"planFilePath" required:"true"`
}) (preview, error) {
	prospect, err := s.Registry.Preview(ctx, in.RepositoryID, in.PlanFilePath)
	if err != nil {
		return preview{}, err
	}
	out := preview{Plan: describePlan(prospect.PlanProgress), Gates: []previewGate{}, Agent: prospect.Agent, Branch: prospect.Branch}
	for _, g := range prospect.Gates {
		out.Gates = append(out.Gates, previewGate{g.Name, g.Run, g.Dir, g.Detected()})
	}
	return out, nil
}

// LaunchOptions are those that a start and a resume share.
type LaunchOptions struct {
	Model       string  `json:"model,omitempty" maxLength:"200" pattern:"^[^-]"`
	Attempts    int     `json:"attempts,omitempty" minimum:"1" doc:"For each step."`
	MaxCost     float64 `json:"maxCost,omitempty" exclusiveMinimum:"0" doc:"US dollars, for the whole run."`
	MaxStepCost float64 `json:"maxStepCost,omitempty" exclusiveMinimum:"0"`
	Review      *bool   `json:"review,omitempty" doc:"Overrides the config."`
	Reload      bool    `json:"reload,omitempty" doc:"Adopt the plan and config as they are on disk, whoever changed them."`
}

func (o LaunchOptions) order() record.Order {
	return record.Order{Reload: o.Reload, Options: record.Options{Model: o.Model, Attempts: o.Attempts, MaxCost: o.MaxCost, MaxStepCost: o.MaxStepCost, Review: o.Review}}
}

type executeRequest struct {
	RepositoryID string `json:"repositoryId"`
	PlanFilePath string `json:"planFilePath" minLength:"1" doc:"From the repository's root, or a whole path inside it."`
	Again        bool   `json:"again,omitempty" doc:"Start afresh, ignoring all earlier progress."`
	Worktree     bool   `json:"worktree,omitempty" doc:"Work on a branch, in a worktree of its own."`
	LaunchOptions
}

type execution struct {
	Execution runInfo `json:"execution"`
}

func (s *Server) postExecute(ctx context.Context, in *struct{ Body executeRequest }) (execution, error) {
	order := in.Body.order()
	order.Again, order.Worktree = in.Body.Again, in.Body.Worktree
	id, err := s.Queue.Execute(ctx, in.Body.RepositoryID, in.Body.PlanFilePath, order)
	if err != nil {
		return execution{}, err
	}
	info, err := s.getRun(ctx, &ByID{id})
	return execution{info}, err
}
