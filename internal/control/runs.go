package control

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/store"
	"gatekeeper/internal/summary"
)

// Runs shows runs, and changes none.
type Runs struct{ *Project }

// Runs returns those that the project reaches.
func (p *Project) Runs() Runs { return Runs{p} }

// Standing is a run as it truly stands: one whose process has died is paused.
type Standing struct {
	Run   *record.Run
	Steps []*record.Step
}

// Current returns the step that is being worked on or is next, or nil if all are settled.
func (s Standing) Current() *record.Step { return CurrentStep(s.Steps) }

// MoveWarning says what a run would do without on another worker than its holder, if anything.
func (s Standing) MoveWarning() string {
	left := summary.LeftBehind(s.Steps)
	if s.Run.Remote == nil || len(left) == 0 {
		return ""
	}
	return fmt.Sprintf("another worker goes on from the last pushed step, and leaves behind on %s: %s",
		s.Run.Remote.Worker, strings.Join(left, "; "))
}

// Look returns the run with the given id, or with none the latest. If the store knows of no run,
// the latest is worked out from git.
func (rs Runs) Look(ctx context.Context, id string) (Standing, error) {
	view, err := rs.look(ctx, id)
	return view.Standing, err
}

func (rs Runs) look(ctx context.Context, id string) (view RunView, err error) {
	r, err := rs.FindRun(ctx, id, false)
	if errors.Is(err, ErrNoRun) {
		if recalled, found := recall(ctx, rs.Project); found {
			view.Standing = recalled
			return view, nil
		}
	}
	if err != nil {
		return view, err
	}
	// The run is read again after its job, which goes only once the run has saved its stop.
	job, err := rs.Store.Job(ctx, r.ID)
	if err != nil {
		return view, err
	}
	r, err = rs.Store.Run(ctx, r.ID)
	if err != nil {
		return view, err
	}
	view, err = rs.inCheckout(ctx, r)
	if err != nil {
		return view, err
	}
	if p := view.project; p != nil && !view.Run.State.Active() && !p.IsElsewhere(r) {
		if err := p.Runs().checkAgainstGit(ctx, view.Standing, newBranchCache()); err != nil {
			return view, err
		}
	}
	err = rs.overlayJob(ctx, &view, job)
	return view, err
}

// inCheckout returns a run's standing, with its project if it has started and that can be reached.
func (rs Runs) inCheckout(ctx context.Context, r *record.Run) (view RunView, err error) {
	if r.HasStarted() {
		view.project, view.Unreachable = rs.ProjectOf(ctx, r)
	}
	if view.project == nil {
		view.Standing, err = rs.withNoProcess(ctx, r)
	} else {
		view.Standing, err = view.project.Runs().standing(ctx, r)
	}
	return view, err
}

// standing needs a run that has started, and that this project reaches.
func (rs Runs) standing(ctx context.Context, r *record.Run) (Standing, error) {
	crashed := false
	if r.State.Active() && !rs.IsLive(ctx, r) {
		// It may have stopped, or been taken up again, since it was read.
		again, err := rs.Store.Run(ctx, r.ID)
		if err != nil {
			return Standing{}, err
		}
		r, crashed = again, again.Revision == r.Revision
	}
	steps, err := rs.Store.Steps(ctx, r.ID)
	if crashed {
		policy.ShowCrashed(r, steps)
	}
	return Standing{Run: r, Steps: steps}, err
}

// withNoProcess is the standing of a run that no process can be working on.
func (rs Runs) withNoProcess(ctx context.Context, r *record.Run) (Standing, error) {
	steps, err := rs.Store.Steps(ctx, r.ID)
	if r.HasStarted() && r.State.Active() {
		policy.ShowCrashed(r, steps)
	}
	return Standing{Run: r, Steps: steps}, err
}

// checkAgainstGit corrects a stopped run by what has since been done to the branch that has its work.
func (rs Runs) checkAgainstGit(ctx context.Context, s Standing, branches branchCache) error {
	branch, left := s.Run.Branch, s.Run.Head
	if d := s.Run.Delivery; d.Merged != "" {
		branch, left = d.Target, d.Merged
	}
	if branch == "" {
		return nil
	}
	tip, err := branches.tip(ctx, rs.Repo, branch)
	if err != nil {
		return err
	}
	if s.Run.Aside != "" {
		taken, err := rs.hasTaken(ctx, s.Run, tip)
		if err != nil || !taken {
			return err
		}
		s.Run.Aside = ""
	}
	if tip == "" || tip == left {
		return nil
	}
	documents, err := rs.Store.Documents(ctx, s.Run.ID)
	if err != nil {
		return err
	}
	frozen, err := run.FrozenPlan(s.Run, s.Steps, documents)
	if err != nil {
		return err
	}
	history, err := branches.history(ctx, rs.Repo, tip)
	if err != nil {
		return err
	}
	policy.ShowHistory(s.Run, s.Steps, run.RecordsIn(history, s.Run, frozen))
	if s.Run.State == record.RunCompleted && !isFinished(s.Steps) {
		policy.ShowLostCommits(s.Run, branch, shellquote.Join("gatekeeper", "run", s.Run.Plan))
	}
	return nil
}

// hasTaken reports whether the user has brought the commits under a run's own ref to its branch, or deleted the ref.
func (rs Runs) hasTaken(ctx context.Context, r *record.Run, tip git.CommitID) (bool, error) {
	own, err := rs.Repo.Tip(ctx, r.Aside)
	if err != nil {
		return false, err
	}
	return rs.Repo.Contains(ctx, tip, own)
}

// List returns up to limit of the checkout's runs, the most recently active first.
func (rs Runs) List(ctx context.Context, limit int) ([]Standing, error) {
	if rs.Repo == nil {
		return nil, fmt.Errorf("%w, or list every repository's runs with --all", rs.outside)
	}
	runs, err := rs.runs(ctx, store.Filter{Limit: limit})
	if err != nil {
		return nil, err
	}
	return rs.standings(ctx, runs)
}

// History returns a page of runs, of one repository or with no id of all, the most recently active first.
func (rs Runs) History(ctx context.Context, repositoryID string, offset, limit int) ([]Standing, error) {
	registry, filter := rs.Registry(), store.Filter{Offset: offset, Limit: limit}
	if repositoryID != "" {
		repository, err := registry.Repository(ctx, repositoryID)
		if err != nil {
			return nil, err
		}
		filter.Checkout = repository.Path
	}
	runs, err := rs.Store.Runs(ctx, filter)
	if err != nil {
		return nil, err
	}
	return registry.Everywhere().Runs().standings(ctx, runs)
}

// standings shows each run as Look would.
func (rs Runs) standings(ctx context.Context, runs []*record.Run) ([]Standing, error) {
	var list []Standing
	branches := newBranchCache()
	for _, r := range runs {
		job, err := rs.Store.Job(ctx, r.ID)
		if err != nil {
			return nil, err
		}
		var view RunView
		if r.State.Active() {
			view, err = rs.inCheckout(ctx, r)
		} else {
			view.Standing, err = rs.withNoProcess(ctx, r)
		}
		if err != nil {
			return nil, err
		}
		if p := branches.projectOf(ctx, rs.Project, r); p != nil && !view.Run.State.Active() {
			// One run that git cannot be asked about is listed as it was saved, and its own page says why.
			_ = p.Runs().checkAgainstGit(ctx, view.Standing, branches)
		}
		if err := rs.overlayJob(ctx, &view, job); err != nil {
			return nil, err
		}
		list = append(list, view.Standing)
	}
	return list, nil
}

// Story is everything that a summary is made from.
type Story struct {
	Standing
	Attempts []*record.Attempt
	Warnings []*record.Event
}

// Story returns what Look does, with the run's attempts and warnings.
func (rs Runs) Story(ctx context.Context, id string) (story Story, err error) {
	story.Standing, err = rs.Look(ctx, id)
	if err != nil {
		return story, err
	}
	story.Attempts, err = rs.Store.Attempts(ctx, story.Run.ID)
	if err != nil {
		return story, err
	}
	story.Warnings, err = rs.Store.EventsOfKind(ctx, story.Run.ID, record.EventWarning)
	return story, err
}

// StepStory is one step with its attempts.
type StepStory struct {
	Run      *record.Run
	Step     *record.Step
	Attempts []*record.Attempt
}

// StepStory returns the named step of a run, or with no name the current one.
func (rs Runs) StepStory(ctx context.Context, runID, name string) (StepStory, error) {
	standing, err := rs.Look(ctx, runID)
	if err != nil {
		return StepStory{}, err
	}
	step, err := stepMeant(standing.Steps, name, "")
	if err != nil {
		return StepStory{}, err
	}
	attempts, err := rs.Store.Attempts(ctx, standing.Run.ID)
	return StepStory{Run: standing.Run, Step: step, Attempts: step.Own(attempts)}, err
}
