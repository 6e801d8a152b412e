package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"gatekeeper/internal/config"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

// InputsDigest stands for a run's plan and config as they are on disk now. A request to reload carries
// it, so that the user vouches for these texts, and not for what an agent makes of them later.
func InputsDigest(home config.Home, run *record.Run) string {
	user, project := config.Files(home, run.Origin)
	digest := sha256.New()
	for _, file := range []string{plan.File(run.Origin, run.Plan), user, project} {
		body, _ := plan.ReadText(file, file) // A missing file counts as an empty one.
		_, _ = fmt.Fprintf(digest, "%q", plan.WithoutTicks(body))
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// reload brings a working run up to date with its plan and config. If those cannot be used, it goes on as it was.
func (s starter) reload(ctx context.Context, request record.Request) error {
	before := maps.Clone(s.inputs.texts)
	if err := s.takeFiles(request); err != nil {
		s.warn("The run was not reloaded, and keeps to the plan and config that it had: %v", err)
		for name, body := range before {
			if err := s.inputs.set(name, body); err != nil {
				return err
			}
		}
		if err := s.inputs.parse(s.run().Revisions); err != nil {
			return err
		}
		return s.record(policy.Reloaded{})
	}
	if err := s.record(policy.Reloaded{Outline: new(s.inputs.outline(s.run().Revisions))}); err != nil {
		return err
	}
	overlay, err := s.desk.readOverlay()
	if err != nil {
		return err
	}
	s.desk.overlay = overlay
	s.desk.indexer.markOutdated()
	if err := s.catchUp(ctx, claimFiles{plan: before[frozenPlan], checkpoint: s.planFile.checkpointSeen}, false); err != nil {
		return err
	}
	if err := s.renewGates(); err != nil {
		return err
	}
	s.notice("The run has been reloaded, and its plan has %d steps.", len(s.state().Steps))
	s.announceNewCommands(before[frozenPlan])
	if err := s.writePlanCopy(); err != nil {
		return err
	}
	return s.journal.Save()
}

// takeFiles freezes the files anew, and makes the checks of a run that starts.
func (s starter) takeFiles(request record.Request) error {
	if s.planFile.isAway() {
		return fmt.Errorf("the checkout is on other work, so its %s is not this run's", s.run().Plan)
	}
	if err := s.inputs.refreeze(request.Text == InputsDigest(s.Home, s.run()), false); err != nil {
		return err
	}
	if _, err := s.checkInputs(); err != nil {
		return err
	}
	for position, step := range s.inputs.plan.Steps {
		if step.Flow.Agent == "" {
			continue
		}
		if err := s.checkStepAgent(&record.Step{Position: position + 1}); err != nil {
			return err
		}
	}
	return nil
}

// announceNewCommands shows what the header of the run did not.
func (s starter) announceNewCommands(earlierPlan string) {
	var known []string
	if earlier, err := plan.Parse(earlierPlan, s.run().Plan); err == nil {
		known = earlier.AllCommands()
	}
	for _, command := range s.inputs.plan.AllCommands() {
		if !slices.Contains(known, command) {
			s.notice("The plan now has the gate: %s", command)
		}
	}
}
