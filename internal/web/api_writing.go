package web

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"gatekeeper/internal/author"
	"gatekeeper/internal/plan"
)

func (w writer) routeWritingAPI(api huma.API) {
	route(api, "GET /api/plans/edit", "openPlan", "Get a plan's steps as forms, with its version", w.getEditable)
	route(api, "POST /api/plans/edit", "editPlan", "Add, change, move and delete steps, or rename the plan", w.postEdits)
	route(api, "GET /api/templates", "listTemplates", "List the templates", w.listTemplates)
	route(api, "POST /api/plans/from-template", "createPlanFromTemplate", "Create a plan from a template",
		w.postFromTemplate)
	route(api, "POST /api/drafts", "startDraft", "Have an agent start to draft a plan", w.postDraft)
	route(api, "GET /api/drafts/{id}", "getDraft", "Get a draft",
		func(_ context.Context, in *ByID) (author.OpenDraft, error) {
			return w.drafts.Get(in.ID)
		})
	route(api, "POST /api/drafts/{id}/continue", "continueDraft",
		"Answer a draft's questions, revise its plan, or try again", w.postReply)
	route(api, "POST /api/drafts/{id}/stop", "stopDraft", "Stop a draft's agent",
		func(_ context.Context, in *ByID) (author.OpenDraft, error) {
			return w.drafts.Stop(in.ID)
		})
	route(api, "POST /api/drafts/{id}/save", "saveDraft", "Save a draft's plan", w.postSave)
}

// SeenRound is the round of a draft that a request is about.
type SeenRound struct {
	Round int `json:"round,omitempty" minimum:"0" doc:"If given, the answer is 409 unless the draft is still at this round."`
}

func (w writer) postSave(ctx context.Context, in *struct {
	ByID
	Body *SeenRound
}) (author.OpenDraft, error) {
	if in.Body == nil {
		in.Body = &SeenRound{}
	}
	return w.drafts.Save(ctx, in.ID, in.Body.Round)
}

func (w writer) getEditable(ctx context.Context, in *struct {
	RepositoryID string `query:"repositoryId" required:"true"`
	PlanFilePath string `query:"planFilePath" required:"true"`
}) (author.Editable, error) {
	editor, err := w.editorOf(ctx, in.RepositoryID)
	if err != nil {
		return author.Editable{}, err
	}
	return editor.OpenPlan(in.PlanFilePath)
}

type planEdits struct {
	RepositoryID string      `json:"repositoryId"`
	PlanFilePath string      `json:"planFilePath" minLength:"1"`
	Version      string      `json:"version" doc:"That of the plan when it was opened."`
	Edits        []plan.Edit `json:"edits"`
	DryRun       bool        `json:"dryRun,omitempty" doc:"Answer with the edited plan, and write nothing."`
}

func (w writer) postEdits(ctx context.Context, in *struct{ Body planEdits }) (author.Editable, error) {
	editor, err := w.editorOf(ctx, in.Body.RepositoryID)
	if err != nil {
		return author.Editable{}, err
	}
	request := author.EditRequest{Path: in.Body.PlanFilePath, Version: in.Body.Version, Edits: in.Body.Edits}
	if in.Body.DryRun {
		return editor.PreviewEdits(request)
	}
	return editor.SaveEdits(request)
}

type templateList struct {
	Templates []author.Template `json:"templates"`
	Paged
}

func (w writer) listTemplates(ctx context.Context, in *struct {
	RepositoryID string `query:"repositoryId" required:"true"`
	Paging
}) (list templateList, err error) {
	p, err := w.Registry.Project(ctx, in.RepositoryID)
	if err != nil {
		return list, err
	}
	all := author.NewWriter(p).Templates()
	list.Templates, list.Paged = pageOf(all, in.Paging)
	return list, err
}

type templateChoice struct {
	RepositoryID string `json:"repositoryId"`
	author.TemplateRequest
}

func (w writer) postFromTemplate(ctx context.Context, in *struct{ Body templateChoice }) (createdPlan, error) {
	p, err := w.Registry.Project(ctx, in.Body.RepositoryID)
	if err != nil {
		return createdPlan{}, err
	}
	name, err := author.NewWriter(p).CreateFromTemplate(in.Body.TemplateRequest)
	return createdPlan{name}, err
}

type newDraft struct {
	RepositoryID string `json:"repositoryId"`
	Idea         string `json:"idea"`
	Interview    bool   `json:"interview,omitempty" doc:"Let the agent ask questions first."`
	Name         string `json:"name,omitempty" doc:"By default it comes from the plan's title."`
}

func (w writer) postDraft(ctx context.Context, in *struct{ Body newDraft }) (author.OpenDraft, error) {
	request := author.DraftRequest{Name: in.Body.Name}
	request.Idea, request.Interview = in.Body.Idea, in.Body.Interview
	return w.drafts.Start(ctx, in.Body.RepositoryID, request)
}

type draftReply struct {
	Answers []string `json:"answers,omitempty" doc:"In the order of the questions. For an empty or missing one, the first suggestion is assumed."`
	Change  string   `json:"change,omitempty" doc:"How the plan should change."`
	SeenRound
}

func (w writer) postReply(ctx context.Context, in *struct {
	ByID
	Body draftReply
}) (author.OpenDraft, error) {
	return w.drafts.Continue(ctx, in.ID, in.Body.Round, in.Body.Answers, in.Body.Change)
}
