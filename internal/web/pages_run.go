package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/control"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/web/page"
)

// runLoader works out one of a run's screens.
type runLoader func(*http.Request, page.Run) (page.Screen, error)

// runPages are those of one run.
type runPages struct {
	backend
	consultations *control.Consultations
}

func (h runPages) route(mux *http.ServeMux, pages *screens) {
	for path, load := range map[string]runLoader{
		"":                          h.loadOverview,
		"/steps/{step}":             h.loadStep,
		"/steps/{step}/commit":      loadCommit,
		"/attempts/{attempt}":       h.loadAttempt,
		"/attempts/{attempt}/{tab}": h.loadAttempt,
		"/review":                   h.loadReview,
		"/timeline":                 plain(page.Timeline),
		"/log":                      plain(page.WholeLog),
	} {
		pages.routeLive(mux, "/runs/{run}"+path, h.ofRun(load), sensor{every: pulseInterval, read: h.senseRun})
	}
	pages.routeStatic(mux, "/runs/{run}/search", h.ofRun(h.loadSearch))
	mux.HandleFunc("GET /runs/{run}/patch", h.showRunPatch)
	mux.HandleFunc("GET /runs/{run}/attempts/{attempt}/patch", h.showPatch)
	mux.HandleFunc("GET /runs/{run}/steps/{step}/patch", h.showCommitPatch)
}

func (h runPages) senseRun(r *http.Request) (body, log any) {
	pulse, _ := h.Registry.Monitor().Pulse(r.Context(), r.PathValue("run"))
	log, pulse.LastEvent = pulse.LastEvent, 0
	asked, _ := h.consultations.Get(r.PathValue("run"))
	return [2]any{pulse, asked.Working}, log
}

// ofRun makes a loader out of one that needs the run in the address.
func (h runPages) ofRun(load runLoader) loader {
	return func(r *http.Request) (page.Screen, error) {
		asked, _ := h.consultations.Get(r.PathValue("run")) // First, so that the view has any answer that it does.
		view, err := h.runs().View(r.Context(), r.PathValue("run"))
		if err != nil {
			return page.Screen{}, err
		}
		before, _ := strconv.Atoi(r.URL.Query().Get("before"))
		return load(r, page.NewRun(view, before).With(asked))
	}
}

func (h runPages) loadOverview(r *http.Request, v page.Run) (page.Screen, error) {
	step := v.Current()
	if step == nil || v.Run.State.Finished() {
		return page.Outcome(v), nil
	}
	return page.Step(v, h.focusOn(r.Context(), v, step)), nil
}

func (h runPages) loadStep(r *http.Request, v page.Run) (page.Screen, error) {
	step, err := control.FindStep(v.Steps, r.PathValue("step"))
	if err != nil {
		return page.Screen{}, noPage(r)
	}
	return page.Step(v, h.focusOn(r.Context(), v, step)), nil
}

// focusOn shows a step's latest attempt, whichever that is at the time. One that is held opens at its diff.
func (h runPages) focusOn(ctx context.Context, v page.Run, step *record.Step) page.Focus {
	attempts := v.AttemptsAt(step)
	if len(attempts) == 0 {
		return page.Focus{Step: step}
	}
	if held := v.Held(); held != nil && held.StepKey == step.Key {
		return h.focusOnAttempt(ctx, v, held, page.TabDiff)
	}
	return h.focusOnAttempt(ctx, v, attempts[len(attempts)-1], page.TabLog)
}

func (h runPages) focusOnAttempt(ctx context.Context, v page.Run, a *record.Attempt, tab page.Tab) page.Focus {
	focus := page.Focus{Step: v.StepOf(a), Attempt: a, Tab: tab, Files: h.runs().AttemptFiles(ctx, v.Run.ID, a)}
	focus.Brief, _ = h.runs().AttemptFile(ctx, v.Run.ID, a, control.BriefFile) // The page says that there is none.
	return focus
}

func attemptIn(r *http.Request, v control.RunView) (*record.Attempt, error) {
	seq, err := strconv.Atoi(r.PathValue("attempt"))
	if err != nil {
		return nil, noPage(r)
	}
	return v.Attempt(seq)
}

func (h runPages) loadAttempt(r *http.Request, v page.Run) (page.Screen, error) {
	a, err := attemptIn(r, v.RunView)
	if err != nil {
		return page.Screen{}, err
	}
	tab := page.Tab(r.PathValue("tab"))
	if !slices.Contains(page.Tabs, tab) {
		return page.Screen{}, noPage(r)
	}
	return page.Attempt(v, h.focusOnAttempt(r.Context(), v, a, tab)), nil
}

// showPatch fills the diff tab, which is too costly to work out each time that the run changes.
func (h runPages) showPatch(w http.ResponseWriter, r *http.Request) {
	var a *record.Attempt
	var diff git.Patch
	view, err := h.runs().View(r.Context(), r.PathValue("run"))
	if err == nil {
		a, err = attemptIn(r, view)
	}
	if err == nil {
		diff, err = h.runs().AttemptDiff(r.Context(), view.Run, a)
	}
	renderPatch(w, r, diff, err)
}

func renderPatch(w http.ResponseWriter, r *http.Request, diff git.Patch, err error) {
	if err != nil {
		render(w, r, statusOf(err, r.Method), page.Problem(err.Error()))
		return
	}
	render(w, r, http.StatusOK, page.Diff(diff))
}

// committedStep returns the step in the address, which must have a commit, or have had one before a redo.
func committedStep(r *http.Request, v control.RunView) (*record.Step, error) {
	step, err := control.FindStep(v.Steps, r.PathValue("step"))
	if err != nil || step.Commit == "" && step.Earlier == nil {
		return nil, noPage(r)
	}
	return step, nil
}

func loadCommit(r *http.Request, v page.Run) (page.Screen, error) {
	step, err := committedStep(r, v.RunView)
	if err != nil {
		return page.Screen{}, err
	}
	return page.Commit(v, step), nil
}

func (h runPages) showCommitPatch(w http.ResponseWriter, r *http.Request) {
	var step *record.Step
	var diff git.Patch
	view, err := h.runs().View(r.Context(), r.PathValue("run"))
	if err == nil {
		step, err = committedStep(r, view)
	}
	if err == nil {
		diff, err = h.runs().CommitDiff(r.Context(), view, step)
	}
	renderPatch(w, r, diff, err)
}

// loadSearch looks through all of a run's log, or all of one attempt's.
func (h runPages) loadSearch(r *http.Request, v page.Run) (screen page.Screen, err error) {
	search := page.LogSearch{Words: strings.TrimSpace(r.URL.Query().Get("q"))}
	span := control.Everything
	if seq, _ := strconv.Atoi(r.URL.Query().Get("attempt")); seq > 0 {
		search.Attempt, err = v.Attempt(seq)
		if err != nil {
			return screen, err
		}
		span = v.SpanOf(search.Attempt)
	}
	after, _ := strconv.Atoi(r.URL.Query().Get("after"))
	span.After = max(span.After, after)
	search.Found, search.More, err = h.Registry.Monitor().Search(r.Context(), v.Run.ID, span, search.Words, page.LogLines)
	return page.SearchLog(v, search), err
}

// plain makes a loader out of a screen that needs only the run.
func plain(screen func(page.Run) page.Screen) runLoader {
	return func(_ *http.Request, v page.Run) (page.Screen, error) { return screen(v), nil }
}

func (h runPages) loadReview(r *http.Request, v page.Run) (page.Screen, error) {
	return page.Review(v, h.runs().Diffstats(r.Context(), v.Story)), nil
}

func (h runPages) showRunPatch(w http.ResponseWriter, r *http.Request) {
	diff, err := runsAPI{h.backend}.getRunDiff(r.Context(), &diffChoice{ByID: ByID{ID: r.PathValue("run")}})
	renderPatch(w, r, diff, err)
}
