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

func (s *Server) senseRun(r *http.Request) (body, log any) {
	pulse, _ := s.Registry.Monitor().Pulse(r.Context(), r.PathValue("run"))
	log, pulse.LastEvent = pulse.LastEvent, 0
	asked, _ := s.consultations.Get(r.PathValue("run"))
	return [2]any{pulse, asked.Working}, log
}

// ofRun makes a loader out of one that needs the run in the address.
func (s *Server) ofRun(load func(*http.Request, page.Run) (page.Screen, error)) loader {
	return func(r *http.Request) (page.Screen, error) {
		asked, _ := s.consultations.Get(r.PathValue("run")) // First, so that the view has any answer that it does.
		view, err := s.runs().View(r.Context(), r.PathValue("run"))
		if err != nil {
			return page.Screen{}, err
		}
		before, _ := strconv.Atoi(r.URL.Query().Get("before"))
		return load(r, page.NewRun(view, before).With(asked))
	}
}

func (s *Server) loadOverview(r *http.Request, v page.Run) (page.Screen, error) {
	step := v.Current()
	if step == nil || v.Run.State.Finished() {
		return page.Outcome(v), nil
	}
	return page.Step(v, s.focusOn(r.Context(), v, step)), nil
}

func (s *Server) loadStep(r *http.Request, v page.Run) (page.Screen, error) {
	step, err := control.FindStep(v.Steps, r.PathValue("step"))
	if err != nil {
		return page.Screen{}, noPage(r)
	}
	return page.Step(v, s.focusOn(r.Context(), v, step)), nil
}

// focusOn shows a step's latest attempt, whichever that is at the time. One that is held opens at its diff.
func (s *Server) focusOn(ctx context.Context, v page.Run, step *record.Step) page.Focus {
	attempts := v.AttemptsAt(step)
	if len(attempts) == 0 {
		return page.Focus{Step: step}
	}
	if held := v.Held(); held != nil && held.StepKey == step.Key {
		return s.focusOnAttempt(ctx, v, held, page.TabDiff)
	}
	return s.focusOnAttempt(ctx, v, attempts[len(attempts)-1], page.TabLog)
}

func (s *Server) focusOnAttempt(ctx context.Context, v page.Run, a *record.Attempt, tab page.Tab) page.Focus {
	focus := page.Focus{Step: v.StepOf(a), Attempt: a, Tab: tab, Files: s.runs().AttemptFiles(ctx, v.Run.ID, a)}
	focus.Brief, _ = s.runs().AttemptFile(ctx, v.Run.ID, a, control.BriefFile) // The page says that there is none.
	return focus
}

func attemptIn(r *http.Request, v control.RunView) (*record.Attempt, error) {
	seq, err := strconv.Atoi(r.PathValue("attempt"))
	if err != nil {
		return nil, noPage(r)
	}
	return v.Attempt(seq)
}

func (s *Server) loadAttempt(r *http.Request, v page.Run) (page.Screen, error) {
	a, err := attemptIn(r, v.RunView)
	if err != nil {
		return page.Screen{}, err
	}
	tab := page.Tab(r.PathValue("tab"))
	if !slices.Contains(page.Tabs, tab) {
		return page.Screen{}, noPage(r)
	}
	return page.Attempt(v, s.focusOnAttempt(r.Context(), v, a, tab)), nil
}

// showPatch fills the diff tab, which is too costly to work out each time that the run changes.
func (s *Server) showPatch(w http.ResponseWriter, r *http.Request) {
	var a *record.Attempt
	var diff git.Patch
	view, err := s.runs().View(r.Context(), r.PathValue("run"))
	if err == nil {
		a, err = attemptIn(r, view)
	}
	if err == nil {
		diff, err = s.runs().AttemptDiff(r.Context(), view.Run, a)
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

func (s *Server) showCommitPatch(w http.ResponseWriter, r *http.Request) {
	var step *record.Step
	var diff git.Patch
	view, err := s.runs().View(r.Context(), r.PathValue("run"))
	if err == nil {
		step, err = committedStep(r, view)
	}
	if err == nil {
		diff, err = s.runs().CommitDiff(r.Context(), view, step)
	}
	renderPatch(w, r, diff, err)
}

// loadSearch looks through all of a run's log, or all of one attempt's.
func (s *Server) loadSearch(r *http.Request, v page.Run) (screen page.Screen, err error) {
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
	search.Found, search.More, err = s.Registry.Monitor().Search(r.Context(), v.Run.ID, span, search.Words, page.LogLines)
	return page.SearchLog(v, search), err
}

func loadTimeline(_ *http.Request, v page.Run) (page.Screen, error) { return page.Timeline(v), nil }

func loadLog(_ *http.Request, v page.Run) (page.Screen, error) { return page.WholeLog(v), nil }
