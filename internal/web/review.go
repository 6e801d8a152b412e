package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/web/page"
)

// lastNight returns the runs to look at first: the few that were active in the last day, or else the latest.
func (s *Server) lastNight(r *http.Request) []control.Standing {
	const most = 3
	if pageNumber(r) > 1 {
		return nil
	}
	runs, _ := s.runs().History(r.Context(), "", 0, 2*most) // The history's own page says what is wrong.
	runs = slices.DeleteFunc(runs, func(s control.Standing) bool { return !s.Run.HasStarted() })
	recent := 1
	for recent < most && recent < len(runs) && time.Since(runs[recent].Run.UpdatedAt) < 24*time.Hour {
		recent++
	}
	return runs[:min(recent, len(runs))]
}

func (s *Server) loadReview(r *http.Request, v page.Run) (page.Screen, error) {
	return page.Review(v, s.runs().Diffstats(r.Context(), v.Story)), nil
}

func (s *Server) showRunPatch(w http.ResponseWriter, r *http.Request) {
	diff, err := s.getRunDiff(r.Context(), &diffChoice{ByID: ByID{ID: r.PathValue("run")}})
	renderPatch(w, r, diff, err)
}

type diffChoice struct {
	ByID
	Step string `query:"step" doc:"A position or an id. By default, all of the steps together."`
}

func (s *Server) getRunDiff(ctx context.Context, in *diffChoice) (git.Patch, error) {
	view, err := s.runs().View(ctx, in.ID)
	if err != nil {
		return git.Patch{}, err
	}
	if in.Step == "" {
		return s.runs().RunDiff(ctx, view)
	}
	step, err := control.FindStep(view.Steps, in.Step)
	if err != nil || !step.HasCommit() {
		return git.Patch{}, errkind.NotFound("the run has no step %q with a commit; its summary lists those that have one", in.Step)
	}
	return s.runs().CommitDiff(ctx, view, step)
}

// redo stays on the review page if the form came from there and the run is not resumed, so that more steps can be sent back.
func (s *Server) redo(ctx context.Context, r *http.Request) (string, error) {
	id := r.PathValue("run")
	if _, err := s.steering().Redo(ctx, id, r.PostForm["step"], r.PostFormValue("text")); err != nil {
		return "", err
	}
	if r.PostForm.Has("stay") {
		return page.RunURL(id) + "/review", nil
	}
	return s.goOn(ctx, r)
}

type redoing struct {
	Steps []string `json:"steps,omitempty" doc:"Positions or ids."`
	Note  string   `json:"note,omitempty" doc:"What should be different."`
}

func (s *Server) postRedo(ctx context.Context, in *struct {
	ByID
	Body *redoing
}) (runInfo, error) {
	var body redoing
	if in.Body != nil {
		body = *in.Body
	}
	if _, err := s.steering().Redo(ctx, in.ID, body.Steps, body.Note); err != nil {
		return runInfo{}, err
	}
	return s.getRun(ctx, &in.ByID)
}

func (s *Server) follow(ctx context.Context, r *http.Request) (string, error) {
	_, err := s.postFollow(ctx, &ByID{ID: r.PathValue("run")})
	return page.RunURL(r.PathValue("run")), err
}

func (s *Server) postFollow(ctx context.Context, in *ByID) (runInfo, error) {
	steered, err := s.steering().Steer(ctx, in.ID, record.RequestFollow, nil)
	if err == nil && !steered.Run.State.Active() {
		err = s.Queue.Resume(ctx, in.ID, record.Order{})
	}
	if err != nil {
		return runInfo{}, err
	}
	return s.getRun(ctx, in)
}
