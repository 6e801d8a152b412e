package run

import (
	"slices"
	"time"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// claimFiles are the texts of the plan and the checkpoint at one moment. In them, the user can say
// that they have finished a step outside any run.
type claimFiles struct{ plan, checkpoint string }

func (p *planFile) claimFiles() claimFiles {
	return claimFiles{plan: p.inputs.texts[frozenPlan], checkpoint: p.checkpointSeen}
}

// claimsIn returns what some files claim of the run's steps, and warnings about what does not count.
func (p *planFile) claimsIn(files claimFiles) (progress.Claims, []string, error) {
	revised, steps := p.inputs.plan, p.state().Steps
	var ticked progress.Claims
	if reading, err := plan.Parse(files.plan, p.run().Plan); err == nil {
		ticked = progress.Ticked(revised.Written, reading)
	}
	c, _ := checkpoint.Parse(files.checkpoint, checkpoint.File) // updateCheckpoint names a damaged one.
	written, warnings, err := progress.Claimed(p.ctx, p.line.Repo, queryFor(p.run(), revised.Written),
		revised.AsWritten(steps), ticked, c)
	claims := progress.Claims{}
	for _, step := range steps {
		claims[step.ID] = written[revised.Source(step.Position).ID]
	}
	return claims, warnings, err
}

// adoptClaims takes over what the user's files claim. Claims that some earlier files made too do not
// count, unless they have been counted before.
func (p *planFile) adoptClaims(earlier *claimFiles) error {
	p.lookAtCheckpoint()
	claims, warnings, err := p.claimsIn(p.claimFiles())
	if err != nil {
		return err
	}
	if earlier != nil {
		old, _, err := p.claimsIn(*earlier)
		if err != nil {
			return err
		}
		for _, step := range p.state().Steps {
			if step.Basis == "" && old[step.ID] != "" {
				delete(claims, step.ID)
			}
		}
	}
	if err := p.record(policy.Claimed{Steps: claims}); err != nil {
		return err
	}
	for _, basis := range []record.Basis{record.BasisTicked, record.BasisCheckpoint} {
		var positions []int
		for _, step := range slices.DeleteFunc(slices.Clone(p.state().Steps), func(s *record.Step) bool { return s.Basis != basis }) {
			positions = append(positions, step.Position)
		}
		if len(positions) > 0 {
			p.notice("Skipping %s that %s (%s).", text.Count(len(positions), "step"), basis.Phrase(), text.Ranges(positions))
		}
	}
	for _, warning := range warnings {
		p.warn("%s", warning)
	}
	return nil
}

// updateCheckpoint brings an existing checkpoint for the plan up to date. The plan may have had another name.
func (p *planFile) updateCheckpoint(formerName string) {
	run := p.run()
	if _, present, _ := checkpoint.ReadText(run.Origin, checkpoint.File); !present || run.Remote != nil || p.isAway() {
		return
	}
	query := queryFor(run, p.inputs.plan.Written)
	query.FormerName = formerName
	_, err := progress.UpdateCheckpoint(p.ctx, p.line.Repo, query, p.inputs.plan.AsWritten(p.state().Steps))
	if err != nil {
		p.journal.AddOnce(record.Warning("The checkpoint is left as it is, and nothing in it counts: %v.", err))
	}
	p.lookAtCheckpoint()
}

func (p *planFile) lookAtCheckpoint() {
	onDisk, _, _ := checkpoint.ReadText(p.run().Origin, checkpoint.File) // updateCheckpoint names a file that cannot be read.
	if onDisk != p.checkpointSeen {
		p.checkpointSeen = onDisk
		p.journal.SetDocument(checkpointDocument, onDisk)
	}
}

// startCheckpoint writes a checkpoint for a person who takes the plan over, unless there is one already.
func (p *planFile) startCheckpoint() {
	run := p.run()
	if _, present, _ := checkpoint.ReadText(run.Origin, checkpoint.File); present || run.Remote != nil || p.isAway() {
		return
	}
	c := &checkpoint.Checkpoint{
		PlanFile:  run.Plan,
		PhaseName: run.Title,
		Notes:     "A run of this plan stopped for a person; `gatekeeper summary` says why.",
	}
	c.Touch(time.Now())
	if err := checkpoint.WriteText(run.Origin, checkpoint.File, c.Text()); err != nil {
		p.warn("No checkpoint was saved: %v.", err)
	}
	p.updateCheckpoint("")
}
