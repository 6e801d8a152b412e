package web

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

type runsAPI struct{ backend }

func (h runsAPI) route(api huma.API) {
	route(api, "GET /api/runs", "listRuns", "List runs", h.listRuns)
	route(api, "GET /api/runs/{id}", "getRun", "Get a run", h.getRun)
	route(api, "GET /api/runs/{id}/summary", "getSummary", "Get a run's summary", h.getSummary)
	route(api, "GET /api/runs/{id}/timeline", "getTimeline", "Get a run's timeline", h.getTimeline)
	route(api, "GET /api/runs/{id}/attempts/{seq}", "getAttempt", "Get an attempt", h.getAttempt)
	route(api, "GET /api/runs/{id}/attempts/{seq}/diff", "getDiff", "Get an attempt's diff", h.getDiff)
	huma.Register(api, answering(operation("GET /api/runs/{id}/attempts/{seq}/files/{name}", "getFile",
		"Get an attempt's file"),
		"text/plain", &huma.Schema{Type: huma.TypeString}, "The file."), h.getFile)

	route(api, "POST /api/runs/{id}/resume", "resume", "Resume a run", h.postResume)
	for _, r := range steerRoutes {
		route(api, "POST /api/runs/{id}/"+r.path, r.id, r.summary, h.steerer(r.kind))
	}
	route(api, "POST /api/runs/{id}/redo", "redo", "Send finished steps back, or reopen skipped ones", h.postRedo)
	route(api, "POST /api/runs/{id}/follow", "follow", "Follow a run's pull request", h.postFollow)
	route(api, "GET /api/runs/{id}/diff", "getRunDiff", "Get the diff of a run's commits, or of one step's", h.getRunDiff)
	for _, r := range directRoutes {
		route(api, "POST /api/runs/{id}/"+r.path, r.id, r.summary, h.director(r.kind))
	}
}

// answering describes an answer that is not JSON.
func answering(op huma.Operation, contentType string, schema *huma.Schema, description string) huma.Operation {
	op.Responses = map[string]*huma.Response{"200": {
		Description: description, Content: map[string]*huma.MediaType{contentType: {Schema: schema}},
	}}
	return op
}

// runInfo is what `status --json` prints, and what a caller needs to go on from it.
type runInfo struct {
	summary.Status
	RepositoryID string          `json:"repositoryId"`
	SameAsState  record.RunState `json:"status" doc:"The same as state."`
	CurrentStep  int             `json:"currentStep" doc:"The position of the step in hand or next, or 0 if all are settled."`
	TotalSteps   int             `json:"totalSteps"`
	Refusal      *record.Stop    `json:"refusal,omitempty" doc:"Why the last start or resume came to nothing. A list leaves it out."`
}

func describeRun(s control.Standing) runInfo {
	info := runInfo{
		Status:       summary.StatusOf(s.Run, s.Steps),
		RepositoryID: control.RepositoryAt(s.Run.Repository()).ID,
		SameAsState:  s.Run.State,
		TotalSteps:   len(s.Steps),
	}
	if step := s.Current(); step != nil {
		info.CurrentStep = step.Position
	}
	return info
}

type runList struct {
	Runs []runInfo `json:"runs"`
	Paged
}

func (h runsAPI) listRuns(ctx context.Context, in *struct {
	RepositoryID string `query:"repositoryId"`
	Paging
}) (runList, error) {
	found, err := h.runs().History(ctx, in.RepositoryID, in.Offset, in.Limit+1)
	found, more := window(found, 0, in.Limit)
	list := runList{Runs: []runInfo{}, Paged: in.end(more)}
	for _, standing := range found {
		list.Runs = append(list.Runs, describeRun(standing))
	}
	return list, err
}

func (h runsAPI) getRun(ctx context.Context, in *ByID) (runInfo, error) {
	standing, err := h.runs().Look(ctx, in.ID)
	if err != nil {
		return runInfo{}, err
	}
	info := describeRun(standing)
	if info.State == record.RunPaused || info.State == record.RunFailed {
		info.Refusal = h.runs().Refusal(ctx, in.ID)
	}
	return info, nil
}

func (h runsAPI) getSummary(ctx context.Context, in *ByID) (summary.Summary, error) {
	view, err := h.runs().View(ctx, in.ID)
	if err != nil {
		return summary.Summary{}, err
	}
	return h.runs().Summary(ctx, view.Story), nil
}

func (h runsAPI) getTimeline(ctx context.Context, in *ByID) (summary.Timeline, error) {
	view, err := h.runs().View(ctx, in.ID)
	if err != nil {
		return summary.Timeline{}, err
	}
	return summary.TimelineOf(view.Run, view.Steps, view.Attempts), nil
}

type resumption struct {
	Move bool `json:"move,omitempty" doc:"Let another worker continue it, from its last pushed step and without its snapshots."`
	LaunchOptions
}

func (h runsAPI) postResume(ctx context.Context, in *struct {
	ByID
	Body *resumption
}) (runInfo, error) {
	var order record.Order
	if in.Body != nil {
		order = in.Body.order()
		order.Move = in.Body.Move
	}
	if err := h.Queue.Resume(ctx, in.ID, order); err != nil {
		return runInfo{}, err
	}
	return h.getRun(ctx, &in.ByID)
}

type stepChoice struct {
	Steps []string `json:"steps,omitempty" doc:"Positions or ids, for skip and done. A skip with none means the current step."`
}

type steering struct {
	ByID
	Body *stepChoice
}

func (h runsAPI) steerer(kind record.RequestKind) func(context.Context, *steering) (runInfo, error) {
	return func(ctx context.Context, in *steering) (runInfo, error) {
		var steps []string
		if in.Body != nil {
			steps = in.Body.Steps
		}
		if _, err := h.steering().Steer(ctx, in.ID, kind, steps); err != nil {
			return runInfo{}, err
		}
		return h.getRun(ctx, &in.ByID)
	}
}

type direction struct {
	Step    string `json:"step,omitempty" doc:"A position or an id. By default, the current step or the one that waits for approval."`
	Text    string `json:"text,omitempty" doc:"The note, or the reason for a rejection."`
	Attempt int    `json:"attempt,omitempty" minimum:"0" doc:"An attempt's number within its step: the one that a rollback returns to, or that is approved or rejected. The answer is 409 if another is held."`
}

type directing struct {
	ByID
	Body *direction
}

func (h runsAPI) director(kind record.RequestKind) func(context.Context, *directing) (runInfo, error) {
	return func(ctx context.Context, in *directing) (runInfo, error) {
		order := control.Order{RunID: in.ID, Request: record.Request{Kind: kind}}
		if in.Body != nil {
			order.Step, order.Text, order.Attempt = in.Body.Step, in.Body.Text, in.Body.Attempt
		}
		if _, err := h.steering().Direct(ctx, order); err != nil {
			return runInfo{}, err
		}
		return h.getRun(ctx, &in.ByID)
	}
}

// ByAttempt is the address of an attempt.
type ByAttempt struct {
	ByID
	Seq int `path:"seq" doc:"The attempt's place in the run, from 1."`
}

func (h runsAPI) attempt(ctx context.Context, in *ByAttempt) (control.RunView, *record.Attempt, error) {
	view, err := h.runs().View(ctx, in.ID)
	if err != nil {
		return view, nil, err
	}
	a, err := view.Attempt(in.Seq)
	return view, a, err
}

type attemptInfo struct {
	summary.Stint
	Reason   string         `json:"reason,omitempty"`
	Report   *record.Report `json:"report,omitempty"`
	Snapshot string         `json:"snapshot,omitempty"`
	Gates    []summary.Gate `json:"gates"`
	Files    []string       `json:"files" doc:"Its brief, logs and report."`
}

func (h runsAPI) getAttempt(ctx context.Context, in *ByAttempt) (attemptInfo, error) {
	view, a, err := h.attempt(ctx, in)
	if err != nil {
		return attemptInfo{}, err
	}
	return attemptInfo{
		Stint: summary.StintOf(view.Run, view.Steps, a), Reason: a.Reason, Report: a.Report, Snapshot: string(a.Snapshot),
		Gates: summary.GatesOf(a.Gates), Files: h.runs().AttemptFiles(ctx, in.ID, a),
	}, nil
}

func (h runsAPI) getDiff(ctx context.Context, in *ByAttempt) (git.Patch, error) {
	view, a, err := h.attempt(ctx, in)
	if err != nil {
		return git.Patch{}, err
	}
	return h.runs().AttemptDiff(ctx, view.Run, a)
}

type plainText struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (h runsAPI) getFile(ctx context.Context, in *struct {
	ByAttempt
	Name string `path:"name"`
}) (*plainText, error) {
	var body string
	_, a, err := h.attempt(ctx, &in.ByAttempt)
	if err == nil {
		body, err = h.runs().AttemptFile(ctx, in.ID, a, in.Name)
	}
	return &plainText{ContentType: "text/plain; charset=utf-8", Body: []byte(body)}, apiError(err, http.MethodGet)
}

type diffChoice struct {
	ByID
	Step string `query:"step" doc:"A position or an id. By default, all of the steps together."`
}

func (h runsAPI) getRunDiff(ctx context.Context, in *diffChoice) (git.Patch, error) {
	view, err := h.runs().View(ctx, in.ID)
	if err != nil {
		return git.Patch{}, err
	}
	if in.Step == "" {
		return h.runs().RunDiff(ctx, view)
	}
	step, err := control.FindStep(view.Steps, in.Step)
	if err != nil || !step.HasCommit() {
		return git.Patch{}, errkind.NotFound("the run has no step %q with a commit; its summary lists those that have one",
			in.Step)
	}
	return h.runs().CommitDiff(ctx, view, step)
}

type redoing struct {
	Steps []string `json:"steps,omitempty" doc:"Positions or ids."`
	Note  string   `json:"note,omitempty" doc:"What should be different."`
}

func (h runsAPI) postRedo(ctx context.Context, in *struct {
	ByID
	Body *redoing
}) (runInfo, error) {
	var body redoing
	if in.Body != nil {
		body = *in.Body
	}
	if _, err := h.steering().Redo(ctx, in.ID, body.Steps, body.Note); err != nil {
		return runInfo{}, err
	}
	return h.getRun(ctx, &in.ByID)
}

func (h runsAPI) postFollow(ctx context.Context, in *ByID) (runInfo, error) {
	steered, err := h.steering().Steer(ctx, in.ID, record.RequestFollow, nil)
	if err == nil && !steered.Run.State.Active() {
		err = h.Queue.Resume(ctx, in.ID, record.Order{})
	}
	if err != nil {
		return runInfo{}, err
	}
	return h.getRun(ctx, in)
}
