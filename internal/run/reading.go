package run

import (
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// An earlier release may have divided a plan into other steps than this one does. A run keeps to the
// reading that it started with, until the user says otherwise.

// hasSteps reports whether a plan, with a run's revisions, has the run's steps in their order.
func hasSteps(written *plan.Plan, run *record.Run, steps []*record.Step) bool {
	ids := progress.Revise(written, run.Revisions).With(run.Added).IDs()
	var known []string
	for _, step := range steps {
		known = append(known, step.ID)
	}
	partners := plan.Match(known, ids)
	return slices.EqualFunc(ids, known, func(id, earlier string) bool { return partners[id] == earlier })
}

// FrozenPlan returns the plan that a run works from, given its steps and its documents.
func FrozenPlan(run *record.Run, steps []*record.Step, documents map[string]string) (*plan.Plan, error) {
	source := documents[frozenPlan]
	written, err := plan.Parse(source, run.Plan)
	if err != nil {
		return nil, err
	}
	fits := func(p *plan.Plan) bool { return hasSteps(p, run, steps) }
	if !fits(written) {
		if _, earlier := plan.ReadingOf(source, run.Plan, fits); earlier != nil {
			written, earlier.Text = earlier, source
		}
	}
	return progress.Revise(written, run.Revisions).With(run.Added).Plan, nil
}

// keepReading makes the frozen plan and the steps of a run that has just been loaded agree.
func (in *inputs) keepReading() error {
	s := in.session
	fits := func(p *plan.Plan) bool { return hasSteps(p, s.run(), s.state().Steps) }
	if fits(in.plan.Written) {
		return nil
	}
	value, earlier := plan.ReadingOf(in.texts[frozenPlan], s.run().Plan, fits)
	if earlier == nil {
		s.warn("The plan is now divided into other steps than when this run started; `gatekeeper plan show` lists them.")
		return s.record(policy.Planned{Outline: in.outline(s.run().Revisions)})
	}
	in.texts[frozenPlan], in.earlierReading = earlier.Text, value
	return in.parse(s.run().Revisions)
}

// checkReading refuses steps that the user has not seen, where the plan leaves doubt about them.
func (in *inputs) checkReading() error {
	s := in.session
	run, written := s.run(), in.plan.Written
	if run.HasStarted() && hasSteps(written, run, s.state().Steps) {
		in.earlierReading = ""
		return nil
	}
	if in.earlierReading != "" {
		return ReadOtherwise(run.Plan, in.earlierReading)
	}
	return written.Doubt(run.Plan)
}

// ReadOtherwise is the error for a plan whose progress was made under another reading, which value chooses.
func ReadOtherwise(name, value string) error {
	return fmt.Errorf("%s was divided into other steps when it was last run, so its progress would not count; "+
		"`%s` keeps those steps, and `%s` starts afresh with the new ones", name,
		shellquote.Join("gatekeeper", "plan", "choose", name, value), shellquote.Join("gatekeeper", "run", name, "--again"))
}
