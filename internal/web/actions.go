package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"gatekeeper/internal/author"
	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/web/page"
)

// actions answers the forms of the list pages and the run pages.
type actions struct{ backend }

// requestRoute is something that a run can be asked, by the last part of the address, in a form or the API.
type requestRoute struct {
	path, id, summary string
	kind              record.RequestKind
}

// directRoutes take a person's words or judgement.
var directRoutes = []requestRoute{
	{"note", "note", "Leave a note for a step's next attempt", record.RequestNote},
	{"approve", "approve", "Commit a held step, or adopt a proposed replan", record.RequestApprove},
	{"reject", "reject", "Send a held step back, or drop a proposed replan", record.RequestReject},
	{"rollback", "rollback", "Go back to before a step, or to one of its attempts", record.RequestRollback},
	{"undo-rollback", "undoRollback", "Undo the last rollback", record.RequestUndoRollback},
}

var steerRoutes = []requestRoute{
	{"pause", "pause", "Pause a run", record.RequestPause},
	{"pause-after-step", "pauseAfterStep", "Pause a run once its step is finished", record.RequestPauseAfterStep},
	{"cancel", "cancel", "Cancel a run", record.RequestCancel},
	{"skip", "skip", "Skip steps", record.RequestSkip},
	{"done", "done", "Confirm manual steps", record.RequestDone},
}

func (h actions) route(mux *http.ServeMux) {
	mux.Handle("POST /repositories", act(h.addRepository))
	mux.Handle("POST /repositories/{repository}/remove", act(h.removeRepository))
	mux.Handle("POST /repositories/{repository}/plans", act(h.createPlan))
	mux.Handle("POST /repositories/{repository}/execute", act(h.execute))
	mux.Handle("POST /repositories/{repository}/reading", act(h.chooseReading))
	mux.Handle("POST /runs/{run}/resume", act(h.resume))
	for _, steer := range steerRoutes {
		mux.Handle("POST /runs/{run}/"+steer.path, act(func(ctx context.Context, r *http.Request) (string, error) {
			_, err := h.steering().Steer(ctx, r.PathValue("run"), steer.kind, r.PostForm["step"])
			if err != nil {
				return "", err
			}
			return h.goOn(ctx, r)
		}))
	}
	for _, direct := range directRoutes {
		mux.Handle("POST /runs/{run}/"+direct.path, act(func(ctx context.Context, r *http.Request) (string, error) {
			if err := h.direct(ctx, r, direct.kind); err != nil {
				return "", err
			}
			return h.goOn(ctx, r)
		}))
	}
	mux.Handle("POST /runs/{run}/redo", act(h.redo))
	mux.Handle("POST /runs/{run}/follow", act(h.follow))
	mux.Handle("POST /runs/{run}/write-replans", act(h.writeReplans))
}

func (h actions) direct(ctx context.Context, r *http.Request, kind record.RequestKind) error {
	attempt, attemptErr := strconv.Atoi(cmp.Or(r.PostFormValue("attempt"), "0"))
	seq, seqErr := strconv.Atoi(cmp.Or(r.PostFormValue("seq"), "0"))
	if attemptErr != nil || seqErr != nil {
		return badField{errors.New("the attempt must be a whole number")}
	}
	request := record.Request{Kind: kind, Text: r.PostFormValue("text"), Attempt: attempt, Seq: seq}
	request.All = kind == record.RequestNote && r.PostForm.Has("all")
	_, err := h.steering().Direct(ctx, control.Order{
		RunID: r.PathValue("run"), Step: r.PostFormValue("step"), Request: request,
	})
	return err
}

// goOn resumes a run after a request, if the form said that it would and the run is stopped.
func (h actions) goOn(ctx context.Context, r *http.Request) (string, error) {
	id := r.PathValue("run")
	if !r.PostForm.Has("resume") {
		return page.RunURL(id), nil
	}
	standing, err := h.runs().Look(ctx, id)
	if err != nil || standing.Run.State.Finished() || standing.Run.State.Active() {
		return page.RunURL(id), err
	}
	return page.RunURL(id), h.Queue.Resume(ctx, id, record.Order{})
}

// writeReplans puts a run's new steps into its plan's file, and leads to them.
func (h actions) writeReplans(ctx context.Context, r *http.Request) (string, error) {
	standing, err := h.runs().Look(ctx, r.PathValue("run"))
	if err != nil {
		return "", err
	}
	id := control.RepositoryAt(standing.Run.Repository()).ID
	editor, err := h.editorOf(ctx, id)
	if err != nil {
		return "", err
	}
	name, _, err := editor.WriteRevisions(ctx, standing.Run.ID)
	return page.PreviewURL(id, name), err
}

// act serves a form. The action returns where to go next.
func act(action func(ctx context.Context, r *http.Request) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		destination, err := "", r.ParseForm()
		if err == nil {
			// An order that was given stands, even if the phone that gave it loses its signal.
			destination, err = action(context.WithoutCancel(r.Context()), r)
		}
		switch {
		case err != nil:
			refuse(w, r, statusOf(err, r.Method), err.Error())
		case !isHTMX(r):
			http.Redirect(w, r, destination, http.StatusSeeOther)
		case !strings.HasSuffix(r.Header.Get("HX-Current-URL"), destination):
			w.Header().Set("HX-Redirect", destination)
		}
	}
}

func (h actions) addRepository(ctx context.Context, r *http.Request) (string, error) {
	repository, err := h.Registry.AddRepository(ctx, strings.TrimSpace(r.PostFormValue("path")))
	return page.RepositoryURL(repository.ID), err
}

func (h actions) removeRepository(ctx context.Context, r *http.Request) (string, error) {
	return "/", h.Registry.RemoveRepository(ctx, r.PathValue("repository"))
}

func (h actions) createPlan(ctx context.Context, r *http.Request) (string, error) {
	id := r.PathValue("repository")
	p, err := h.Registry.Project(ctx, id)
	if err != nil {
		return "", err
	}
	name, err := author.NewWriter(p).CreatePlan(strings.TrimSpace(r.PostFormValue("name")), r.PostFormValue("content"))
	return page.PreviewURL(id, name), err
}

func (h actions) resume(ctx context.Context, r *http.Request) (string, error) {
	order, err := orderIn(r)
	if err != nil {
		return "", err
	}
	return page.RunURL(r.PathValue("run")), h.Queue.Resume(ctx, r.PathValue("run"), order)
}

// badField is a value in a form that cannot be read.
type badField struct{ error }

func (badField) Is(kind error) bool { return kind == errkind.ErrInvalid }

func orderIn(r *http.Request) (record.Order, error) {
	var errs []error
	field := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	positive := func(name, label string) float64 {
		given := strings.TrimPrefix(field(name), "$")
		n, err := strconv.ParseFloat(given, 64)
		if given != "" && (err != nil || !(n > 0) || n > math.MaxInt32) {
			errs = append(errs, badField{fmt.Errorf("%s must be a number above zero, or left empty", label)})
		}
		return n
	}
	order := record.Order{
		Reload: r.PostForm.Has("reload"), Again: r.PostForm.Has("again"),
		Worktree: r.PostForm.Has("worktree"), Move: r.PostForm.Has("move"),
		Options: record.Options{
			MaxCost:     positive("max_cost", "the cost cap"),
			MaxStepCost: positive("max_step_cost", "the cost cap for a step"),
			Approve:     r.PostForm.Has("approve"),
			Auto:        r.PostForm.Has("auto"),
			KeepGoing:   r.PostForm.Has("keep_going"),
		},
	}
	order.Base = field("base")
	if field("when") == page.WhenAt {
		at, err := momentIn(field("at"), cmp.Or(field("tz"), r.Header.Get("Time-Zone")))
		order.At, errs = at, append(errs, err)
	}
	if given := field("max_step_tokens"); given != "" {
		tokens, err := text.ParseTokens(given)
		if err != nil {
			errs = append(errs, badField{fmt.Errorf("the token cap cannot be read; %w", err)})
		}
		order.Options.MaxStepTokens = tokens
	}
	for _, name := range r.PostForm["no_cap"] {
		switch name {
		case "max_cost":
			order.Options.MaxCost = record.NoCap
		case "max_step_cost":
			order.Options.MaxStepCost = record.NoCap
		case "max_step_tokens":
			order.Options.MaxStepTokens = record.NoCap
		}
	}
	if r.PostForm.Has("no_review") {
		order.Options.Review = new(false)
	}
	return order, errors.Join(errs...)
}

// redo stays on the review page if the form came from there and the run is not resumed, so that more steps can
// be sent back.
func (h actions) redo(ctx context.Context, r *http.Request) (string, error) {
	id := r.PathValue("run")
	if _, err := h.steering().Redo(ctx, id, r.PostForm["step"], r.PostFormValue("text")); err != nil {
		return "", err
	}
	if r.PostForm.Has("stay") {
		return page.RunURL(id) + "/review", nil
	}
	return h.goOn(ctx, r)
}

func (h actions) follow(ctx context.Context, r *http.Request) (string, error) {
	_, err := runsAPI(h).postFollow(ctx, &ByID{ID: r.PathValue("run")})
	return page.RunURL(r.PathValue("run")), err
}

// chooseReading answers the question that the preview of a doubtful plan asks.
func (h actions) chooseReading(ctx context.Context, r *http.Request) (string, error) {
	id := r.PathValue("repository")
	p, err := h.Registry.Project(ctx, id)
	if err != nil {
		return "", err
	}
	name, err := p.ConfinePlan(r.PostFormValue("plan"))
	if err != nil {
		return "", err
	}
	err = control.ChooseReading(plan.File(p.Repo.Root, name), name, r.PostFormValue("reading"))
	return page.PreviewURL(id, name), err
}

// execute starts a plan now, later or at every tick, as its form says.
func (h actions) execute(ctx context.Context, r *http.Request) (string, error) {
	order, err := orderIn(r)
	if err != nil {
		return "", err
	}
	field := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	repository, plan := r.PathValue("repository"), r.PostFormValue("plan")
	order.Branch, order.Follow = field("branch"), r.PostForm.Has("follow")
	order.PullRequest = r.PostForm.Has("pr") || order.Follow
	if field("when") == page.WhenCron {
		_, err := h.Queue.AddSchedule(ctx, repository, plan, order, queue.Timing{Cron: field("cron"), Zone: field("tz")})
		return page.QueueURL, err
	}
	// The form was shown with a run, which keeps the options that it has.
	if id := field("run"); id != "" {
		if order.Worktree {
			return "", badField{errors.New("this plan's run already has its branch; untick the branch of its own, or cancel that run first")}
		}
		return page.RunURL(id), h.Queue.Resume(ctx, id, order)
	}
	id, err := h.Queue.Execute(ctx, repository, plan, order)
	return page.RunURL(id), err
}
