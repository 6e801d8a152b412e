package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
)

// Order is a request with the names that a person gives: a run's id, and a step's position or id.
// Either may be empty, for the latest unfinished run and for the step that the request most plainly means.
type Order struct {
	RunID, Step string
	record.Request
}

// Direct carries out a note, an approval, a rejection or a rollback.
func (p *Project) Direct(ctx context.Context, o Order) (Steered, error) {
	o.Text = strings.TrimSpace(text.Clean(o.Text))
	if wordy := o.Kind == record.RequestNote || o.Kind == record.RequestReject; wordy && (o.Text == "" || len(o.Text) > maxNote) {
		return Steered{}, fmt.Errorf("say what the next attempt should do differently, in up to %d characters", maxNote)
	}
	if o.Kind == record.RequestRollback && o.Step == "" {
		return Steered{}, errors.New("name the step to roll back")
	}
	r, err := p.runToSteer(ctx, o.RunID, o.Kind)
	if err != nil {
		if last, _ := p.Look(ctx, o.RunID); o.Kind == record.RequestRollback && last.Run != nil && last.Run.State.Finished() {
			err = errors.New("the last run has been merged or cancelled, or is no longer in the store, so it cannot be rolled back; `git revert` undoes a step's commit")
		}
		return Steered{}, err
	}
	before, err := p.standing(ctx, r)
	if err != nil {
		return Steered{}, err
	}
	live := p.isBusy(ctx, r)
	if live && o.Kind != record.RequestNote {
		return Steered{}, stillRunning(r)
	}
	// A live run gives a note with no step to whichever is next when it reads it.
	if o.Kind != record.RequestUndoRollback && !o.All && (o.Step != "" || !live) {
		step, err := stepMeant(before.Steps, o.Step, o.Kind)
		if err != nil {
			return Steered{}, err
		}
		o.Steps = []int{step.Key}
		if err := run.CheckRequest(o.Kind, step); err != nil {
			return Steered{}, err
		}
	}
	if live {
		_, err = p.ask(ctx, before, o.Request, false)
	} else {
		err = p.steerStopped(ctx, r, o.Request)
	}
	after, lookErr := p.Look(ctx, r.ID)
	return Steered{Standing: after, Queued: live}, cmp.Or(err, lookErr)
}

const maxNote = 8000

// isBusy is isLive, but gives a run that has just stopped a moment to let go of its checkout.
func (p *Project) isBusy(ctx context.Context, r *record.Run) bool {
	for began := time.Now(); p.isLive(ctx, r); time.Sleep(20 * time.Millisecond) {
		if r.State.Active() || time.Since(began) > 3*time.Second {
			return true
		}
	}
	return false
}

func stillRunning(r *record.Run) error {
	return fmt.Errorf("run %s is still running; stop it first with `%s`", r.ID, r.Command("pause"))
}

func stepMeant(steps []*record.Step, name string, kind record.RequestKind) (*record.Step, error) {
	if name != "" {
		return FindStep(steps, name)
	}
	if kind == record.RequestApprove || kind == record.RequestReject {
		if i := slices.IndexFunc(steps, func(s *record.Step) bool { return s.Held || s.Advice.Proposal != nil }); i >= 0 {
			return steps[i], nil
		}
		return nil, errors.New("no step or replan waits for approval; `gatekeeper status` says what the run is waiting for")
	}
	if step := CurrentStep(steps); step != nil {
		return step, nil
	}
	return nil, errors.New("every step is settled, so there is no current one; name a step by its position")
}

// CurrentStep returns the step that a run is working on or would go on with, or nil.
func CurrentStep(steps []*record.Step) *record.Step {
	if step := policy.Next(steps); step != nil {
		return step
	}
	if i := slices.IndexFunc(steps, func(s *record.Step) bool { return !s.Settled() }); i >= 0 {
		return steps[i]
	}
	return nil
}

// StepStory is one step with its attempts.
type StepStory struct {
	Run      *record.Run
	Step     *record.Step
	Attempts []*record.Attempt
}

// StepStory returns the named step of a run, or with no name the current one.
func (p *Project) StepStory(ctx context.Context, runID, name string) (StepStory, error) {
	standing, err := p.Look(ctx, runID)
	if err != nil {
		return StepStory{}, err
	}
	step, err := stepMeant(standing.Steps, name, "")
	if err != nil {
		return StepStory{}, err
	}
	attempts, err := p.Store.Attempts(ctx, standing.Run.ID)
	return StepStory{Run: standing.Run, Step: step, Attempts: step.Own(attempts)}, err
}

// canConsult says why no agent can be asked about a step now, if none can.
func (p *Project) canConsult(ctx context.Context, story StepStory) error {
	switch {
	case story.Run.Revision == 0:
		return errors.New("the store has no record of this run; `gatekeeper resume` rebuilds it from git")
	case p.isElsewhere(story.Run) && (p.Repo == nil || p.Repo.Root != story.Run.Checkout):
		return errElsewhere(story.Run)
	case p.isBusy(ctx, story.Run):
		return stillRunning(story.Run)
	}
	return nil
}

// Assess returns a step's story after a read-only agent has diagnosed it. Where none can or need
// be asked, whyNot says so.
func (p *Project) Assess(ctx context.Context, runID, name string) (story StepStory, whyNot string, err error) {
	if story, err = p.StepStory(ctx, runID, name); err != nil {
		return story, "", err
	}
	if story.Run.State.Finished() || story.Step.Settled() || story.Step.Held || len(story.Attempts) == 0 {
		return story, "the step is not one that is failing", nil
	}
	if err := p.canConsult(ctx, story); err != nil {
		return story, err.Error(), nil //nolint:nilerr // The rest of the assessment stands.
	}
	if err := run.Diagnose(ctx, p.Host, story.Run, story.Step.Key); err != nil {
		return story, "", err
	}
	story, err = p.StepStory(ctx, story.Run.ID, story.Step.ID)
	return story, "", err
}

// Propose asks an agent what should become of a step. If it has new steps, they wait for approval.
func (p *Project) Propose(ctx context.Context, runID, name string) (*record.Run, *record.Revision, error) {
	r, err := p.findRun(ctx, runID, true)
	if err != nil {
		return nil, nil, err
	}
	story, err := p.StepStory(ctx, r.ID, name)
	if err == nil {
		err = p.canConsult(ctx, story)
	}
	if err != nil {
		return nil, nil, err
	}
	revision, err := run.Propose(ctx, p.Host, story.Run, story.Step.Key)
	return story.Run, revision, err
}

// AttemptDiff returns what an attempt's snapshot changes, with likely secrets masked.
func (p *Project) AttemptDiff(ctx context.Context, r *record.Run, a *record.Attempt) (string, error) {
	if p.isElsewhere(r) {
		patch, err := copiedPatch(ctx, p.Store, r.ID, a)
		var whole strings.Builder
		for _, file := range patch.Files {
			whole.WriteString(file.Patch)
		}
		if errors.Is(err, ErrNotFound) {
			err = nil
		}
		return strings.TrimSpace(whole.String()), err
	}
	if kept, err := p.Repo.Resolve(ctx, a.Snapshot); a.Snapshot == "" || kept == "" {
		return "", err
	}
	patch := proc.NewExcerpt(1 << 20)
	err := p.Repo.Stream(ctx, "", patch, "diff-tree", "-r", "--root", "--no-commit-id", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", a.Snapshot, "--")
	diff := strings.TrimSpace(patch.String())
	secret.HideLikely(&diff)
	return diff, err
}

// WriteRevisions writes what replanning has done in a run into its plan's file, and returns that
// file's name and how many steps it replaced there.
func (p *Project) WriteRevisions(ctx context.Context, runID string) (name string, written int, err error) {
	r, err := p.findRun(ctx, runID, false)
	if err != nil {
		return "", 0, err
	}
	if p.isElsewhere(r) {
		return "", 0, errElsewhere(r)
	}
	if p.isBusy(ctx, r) {
		return "", 0, stillRunning(r)
	}
	name, file, err := p.readForEditing(plan.File(p.Repo.Root, r.Plan))
	if err != nil {
		return "", 0, err
	}
	if file, written, err = progress.WriteRevisions(file, name, r.Revisions); written == 0 {
		return name, 0, err
	}
	steps, err := p.Store.Steps(ctx, r.ID)
	if err != nil {
		return "", 0, err
	}
	file = progress.TickCompleted(file, name, steps)
	return name, written, text.WriteFile(plan.File(p.Repo.Root, name), file)
}
