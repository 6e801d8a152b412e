package run

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const checkpointDocument = "checkpoint.seen"

// planFile keeps the user's own record of progress in step with the run: the plan's boxes, and their
// checkpoint. These are the only files of the checkout that a run writes to, other than by a fast-forward.
type planFile struct {
	*session
	// checkpointSeen is the checkpoint's text when the run last looked.
	checkpointSeen string
	// committed is the plan as the last tick that joined a commit left it.
	committed []byte
}

// Exempt reports whether uncommitted changes to a path are the user's own business in a run of the named
// plan. They do not make a checkout dirty, and never enter a step's commit.
func Exempt(planName, path string) bool {
	return path == planName || strings.HasPrefix(path, ".gatekeeper/") || checkpoint.Owns(path) ||
		planName != "" && plan.IsCompanion(planName, path) || text.ScratchFor(path) != ""
}

func (p *planFile) path() string { return p.inputs.path(frozenPlan) }

// isAway reports whether the user has gone on to other work in their checkout.
func (p *planFile) isAway() bool {
	run := p.run()
	head, err := p.line.Repo.Head(p.ctx)
	if !run.Worktree {
		startedThere := !run.Delivery.Prepared && head.Branch == run.Delivery.Target
		return err != nil || head.Branch != run.Branch && !startedThere
	}
	_, missing := os.Stat(p.path())
	return err != nil || missing != nil || head.Branch != run.Delivery.Target && head.Branch != run.Branch
}

// showsWork reports whether the checkout has the run's commits, so that a tick there would be true.
func (p *planFile) showsWork(run *record.Run) bool {
	if !filepath.IsLocal(run.Plan) {
		return true
	}
	head, err := p.line.Repo.Head(p.ctx)
	if err != nil || run.Remote != nil {
		return false
	}
	return head.Branch == run.Branch && run.Aside == "" || head.Branch == run.Delivery.Target && run.Delivery.Merged != ""
}

// edit rewrites the plan, and reports whether that changed it. Ticks decide nothing within a run, so a
// file that cannot be written does not stop one.
func (p *planFile) edit(change func(file []byte) []byte) bool {
	if _, err := plan.ReadText(p.path(), p.run().Plan); err != nil {
		return false
	}
	before, _ := os.ReadFile(p.path())
	after := change(before)
	// The user may have saved the file meanwhile.
	if now, _ := os.ReadFile(p.path()); bytes.Equal(before, after) || !bytes.Equal(before, now) {
		return false
	}
	err := text.WriteFile(p.path(), after)
	if err != nil {
		p.journal.AddOnce(record.Warning("The boxes in %s could not be kept up to date: %v.", p.run().Plan, err))
	}
	return err == nil
}

// accepted returns the ids, in the plan's file, of the steps whose boxes the run has earned.
func (p *planFile) accepted(steps []*record.Step) (ids []string) {
	revised := p.inputs.plan
	for _, step := range steps {
		if step.State == record.StepCompleted && step.Basis == "" && p.earnsTick(step) {
			ids = append(ids, revised.Source(step.Position).ID)
		}
	}
	return ids
}

// earnsTick reports whether finishing a step finishes one in the file that has boxes.
func (p *planFile) earnsTick(step *record.Step) bool {
	revised := p.inputs.plan
	return revised.Closes(step.Position) && revised.Source(step.Position).HasBoxes()
}

// follow brings the boxes and the checkpoint up to date after a change of state.
func (p *planFile) follow(before, after policy.State) {
	var reopened []string
	progressed := before.Run.Aside != after.Run.Aside || before.Run.Delivery.Merged != after.Run.Delivery.Merged
	for i, step := range after.Steps {
		was := before.Steps[i]
		progressed = progressed || was.State != step.State || was.Loss != step.Loss
		if (was.State == record.StepCompleted || was.Loss != "") && step.State != record.StepCompleted && step.Loss == "" {
			reopened = append(reopened, p.inputs.plan.Source(step.Position).ID)
		}
	}
	if !progressed {
		return
	}
	name := after.Run.Plan
	if ticked := p.accepted(after.Steps); len(ticked)+len(reopened) > 0 && p.showsWork(&after.Run) {
		p.edit(func(file []byte) []byte {
			if len(reopened) > 0 {
				file = plan.Untick(file, name, reopened...)
			} else if bytes.Equal(file, p.committed) && after.Run.Head != before.Run.Head {
				return file
			}
			return plan.Tick(file, name, ticked...)
		})
	}
	// What the user has put there since the run stopped is for `resume` to adopt.
	if onDisk, _, _ := checkpoint.ReadText(after.Run.Origin, checkpoint.File); after.Session.Mode == policy.Working ||
		onDisk == p.checkpointSeen {
		p.updateCheckpoint(before.Run.Plan)
	}
}

// takeBackTicks removes the ticks that the frozen plan lacks and the run has not earned.
func (p *planFile) takeBackTicks() {
	revised := p.inputs.plan
	written := revised.AsWritten(p.state().Steps)
	tookBack := p.edit(func(file []byte) []byte {
		return plan.TakeBackTicks(file, p.run().Plan, revised.Written, func(position int) bool {
			return written[position-1].State == record.StepCompleted
		})
	})
	if tookBack {
		p.journal.AddOnce(record.Warning("Boxes were ticked in %s during an attempt. That completes nothing, so the ticks were taken back.", p.run().Plan))
	}
}

// tickInto puts a step's tick into the workspace's tree, if git tracks the plan and the user has no
// change of their own to it. Otherwise the tick is made in their file, once the step is done.
func (p *planFile) tickInto(step *record.Step) (git.Tree, error) {
	ws, run := p.desk.ws, p.run()
	name := run.Plan
	if step.Work.MovedPlan != "" {
		name = step.Work.MovedPlan
	}
	if !p.earnsTick(step) || !filepath.IsLocal(name) {
		return ws.Tree(), nil
	}
	committed, tracked := p.desk.committed(name)
	if !tracked {
		return ws.Tree(), nil
	}
	ids := append(p.accepted(p.state().Steps), p.inputs.plan.Source(step.Position).ID)
	ticked := plan.Tick(committed, run.Plan, ids...)
	if mine, err := os.ReadFile(p.path()); err == nil && !p.isAway() && !bytes.Equal(mine, committed) && name == run.Plan {
		if !bytes.Equal(plan.Tick(mine, run.Plan, ids...), ticked) {
			return ws.Tree(), nil
		}
	}
	p.committed = ticked
	return ws.Put(p.ctx, name, ticked)
}

// differsOnlyInTicks vouches for a plan on disk that a commit may replace, since the commit has all of its text.
func (p *planFile) differsOnlyInTicks(to git.CommitID) func(path string, content []byte) bool {
	return func(path string, content []byte) bool {
		if path != p.run().Plan {
			return false
		}
		var target bytes.Buffer
		if err := p.line.Repo.Stream(p.ctx, "", &target, "cat-file", "--filters", string(to)+":"+path); err != nil {
			return false
		}
		// Any box that the two do not agree on must be one that the run itself decides.
		var ours []string
		for _, step := range p.state().Steps {
			if step.Commit != "" || step.Work != nil || step.State == record.StepCompleted && step.Basis == "" {
				ours = append(ours, p.inputs.plan.Source(step.Position).ID)
			}
		}
		return bytes.Equal(plan.Tick(content, path, ours...), plan.Tick(target.Bytes(), path, ours...))
	}
}

// removeScratchFiles takes away what a half-written plan or checkpoint has left.
func (p *planFile) removeScratchFiles() {
	for _, file := range []string{p.path(), filepath.Join(p.run().Origin, checkpoint.File)} {
		beside, _ := os.ReadDir(filepath.Dir(file))
		for _, entry := range beside {
			if text.ScratchFor(entry.Name()) == filepath.Base(file) {
				_ = os.Remove(filepath.Join(filepath.Dir(file), entry.Name()))
			}
		}
	}
}
