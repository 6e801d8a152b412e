package web

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"gatekeeper/internal/author"
	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
)

type plansAPI struct{ backend }

func (h plansAPI) route(api huma.API) {
	route(api, "GET /api/plans", "listPlans", "List a repository's plans", h.listPlans)
	route(api, "POST /api/plans", "createPlan", "Create a plan", h.postPlan)
	route(api, "GET /api/plans/preview", "previewPlan", "Preview a run", h.getPreview)
	route(api, "POST /api/plans/execute", "executePlan", "Queue a run of a plan", h.postExecute)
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
	if doubt := pp.Plan.Doubt(pp.Name); doubt != nil {
		info.Warnings = append(info.Warnings, doubt.Error())
	}
	for _, remark := range pp.Plan.Remarks {
		info.Warnings = append(info.Warnings, remark.At(pp.Name))
	}
	for i, step := range pp.Plan.Steps {
		state := pp.Steps[i].State
		info.Steps = append(info.Steps, planStep{
			step.ID, i + 1, step.Line, step.Title, step.Body, state, state == record.StepCompleted,
		})
	}
	return info
}

type planList struct {
	Plans []planInfo `json:"plans"`
	Paged
}

func (h plansAPI) listPlans(ctx context.Context, in *struct {
	RepositoryID string `query:"repositoryId" required:"true"`
	Paging
}) (planList, error) {
	all, err := h.plans(ctx, in.RepositoryID)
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

func (h plansAPI) postPlan(ctx context.Context, in *struct{ Body newPlan }) (createdPlan, error) {
	p, err := h.Registry.Project(ctx, in.Body.RepositoryID)
	if err != nil {
		return createdPlan{}, err
	}
	name, err := author.NewWriter(p).CreatePlan(in.Body.FileName, in.Body.Content)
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

func (h plansAPI) getPreview(ctx context.Context, in *struct {
	RepositoryID string `query:"repositoryId" required:"true"`
	PlanFilePath string `query:"planFilePath" required:"true"`
}) (preview, error) {
	p, err := h.Registry.Project(ctx, in.RepositoryID)
	if err != nil {
		return preview{}, err
	}
	prospect, err := p.Plans().Prospect(ctx, in.PlanFilePath)
	if err != nil {
		return preview{}, err
	}
	out := preview{
		Plan: describePlan(prospect.PlanProgress), Gates: []previewGate{}, Agent: prospect.Agent, Branch: prospect.Branch,
	}
	for _, g := range prospect.Gates {
		out.Gates = append(out.Gates, previewGate{g.Name, g.Run, g.Dir, g.Detected()})
	}
	return out, nil
}

// LaunchOptions are those that a start and a resume share.
type LaunchOptions struct {
	Agent         string  `json:"agent,omitempty" enum:"claude,codex,gemini,opencode" doc:"In place of the config's."`
	Model         string  `json:"model,omitempty" maxLength:"200" pattern:"^[^-]"`
	Attempts      int     `json:"attempts,omitempty" minimum:"1" doc:"For each step."`
	MaxCost       float64 `json:"maxCost,omitempty" exclusiveMinimum:"0" doc:"US dollars, for the whole run."`
	MaxStepCost   float64 `json:"maxStepCost,omitempty" exclusiveMinimum:"0"`
	MaxStepTokens int64   `json:"maxStepTokens,omitempty" minimum:"1"`
	Review        *bool   `json:"review,omitempty" doc:"Overrides the config."`
	Auto          bool    `json:"auto,omitempty" doc:"Turn on review, assessment and replanning, with more attempts."`
	Approve       bool    `json:"approve,omitempty" doc:"Hold each step for approval before its commit."`
	Reload        bool    `json:"reload,omitempty" doc:"Adopt the plan and config as they are on disk, whoever changed them."`
}

func (o LaunchOptions) order() record.Order {
	return record.Order{Reload: o.Reload, Options: record.Options{
		Agent: o.Agent, Model: o.Model, Attempts: o.Attempts, Review: o.Review, Auto: o.Auto, Approve: o.Approve,
		MaxCost: o.MaxCost, MaxStepCost: o.MaxStepCost, MaxStepTokens: o.MaxStepTokens,
	}}
}

type executeRequest struct {
	Placement
	Again bool      `json:"again,omitempty" doc:"Start afresh, ignoring all earlier progress."`
	At    time.Time `json:"at,omitzero" required:"false" doc:"Start no earlier than this."`
	LaunchOptions
}

type execution struct {
	Execution runInfo `json:"execution"`
}

func (h plansAPI) postExecute(ctx context.Context, in *struct{ Body executeRequest }) (execution, error) {
	order := in.Body.Placement.order(in.Body.LaunchOptions)
	order.Again, order.At = in.Body.Again, in.Body.At
	id, err := h.Queue.Execute(ctx, in.Body.RepositoryID, in.Body.PlanFilePath, order)
	if err != nil {
		return execution{}, err
	}
	info, err := runsAPI(h).getRun(ctx, &ByID{id})
	return execution{info}, err
}
