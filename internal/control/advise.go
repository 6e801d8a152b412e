package control

import (
	"context"
	"errors"

	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
)

// Advisors puts questions about a stopped run's steps to read-only agents.
type Advisors struct{ *Project }

// Advisors returns those for the checkout's runs.
func (p *Project) Advisors() Advisors { return Advisors{p} }

// canConsult says why no agent can be asked about a step now, if none can.
func (ad Advisors) canConsult(ctx context.Context, story StepStory) error {
	switch {
	case story.Run.Revision == 0:
		return errors.New("the store has no record of this run; `gatekeeper resume` rebuilds it from git")
	case !story.Run.HasStarted():
		return errNotStarted(story.Run.ID)
	case ad.IsElsewhere(story.Run) && (ad.Repo == nil || ad.Repo.Root != story.Run.Origin):
		return errElsewhere(story.Run)
	case ad.isBusy(ctx, story.Run):
		return stillRunning(story.Run)
	}
	return nil
}

// Assess returns a step's story after a read-only agent has diagnosed it. Where none can or need
// be asked, whyNot says so.
func (ad Advisors) Assess(ctx context.Context, runID, name string) (story StepStory, whyNot string, err error) {
	story, err = ad.Runs().StepStory(ctx, runID, name)
	if err != nil {
		return story, "", err
	}
	if story.Run.State.Finished() || story.Step.Settled() || story.Step.Held() || len(story.Attempts) == 0 {
		return story, "the step is not one that is failing", nil
	}
	if err := ad.canConsult(ctx, story); err != nil {
		return story, err.Error(), nil //nolint:nilerr // The rest of the assessment stands.
	}
	if err := run.Diagnose(ctx, ad.Host, story.Run, story.Step.Key); err != nil {
		return story, "", err
	}
	story, err = ad.Runs().StepStory(ctx, story.Run.ID, story.Step.ID)
	return story, "", err
}

// Propose asks an agent what should become of a step. If it has new steps, they wait for approval.
func (ad Advisors) Propose(ctx context.Context, runID, name string) (*record.Run, *record.Revision, error) {
	r, err := ad.FindRun(ctx, runID, true)
	if err != nil {
		return nil, nil, err
	}
	story, err := ad.Runs().StepStory(ctx, r.ID, name)
	if err == nil {
		err = ad.canConsult(ctx, story)
	}
	if err != nil {
		return nil, nil, err
	}
	revision, err := run.Propose(ctx, ad.Host, story.Run, story.Step.Key)
	return story.Run, revision, err
}
