package progress

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
)

// Claim is what a checkpoint says about a plan's steps. Steps are given by position, from 1, in order.
type Claim struct {
	// Done are the steps that it records as done.
	Done []int
	// Lost are those that it recorded because a run had committed them, where the branch has no such
	// commit now, as after a reset or on another branch. They are not among Done.
	Lost []int
	// Unmatched are its entries that name no step beyond doubt.
	Unmatched []checkpoint.Task
}

// ClaimOf returns the steps that a checkpoint records as done in the named plan, and what could not be
// matched. The claim is empty if the checkpoint is nil or is another plan's. repo is the checkout that
// the checkpoint is from; the file is not read, so c may come from checkpoint.Parse of a frozen copy.
//
// A step's own history comes first: one that has a Loss is not made done by a claim.
func ClaimOf(
	ctx context.Context, repo *git.Repo, c *checkpoint.Checkpoint, name string, p *plan.Plan,
) (claim Claim, err error) {
	if !IsFor(c, repo.Root, name) {
		return claim, nil
	}
	claim.Done, claim.Unmatched = Recorded(c, p)
	stamp, _ := checkpoint.StampOf(repo.GitDir, c)
	if len(stamp.Committed) == 0 {
		return claim, nil
	}
	head, err := repo.Head(ctx)
	if err != nil {
		return Claim{}, err
	}
	history, err := Read(ctx, repo, head.Commit)
	if err != nil {
		return Claim{}, err
	}
	records, committed := history.Steps(Query{Name: name, Plan: p}), plan.Match(stamp.Committed, p.IDs())
	claim.Done = slices.DeleteFunc(claim.Done, func(position int) bool {
		id := p.Steps[position-1].ID
		lost := committed[id] != "" && !records[id].State.Settled()
		if lost {
			claim.Lost = append(claim.Lost, position)
		}
		return lost
	})
	return claim, nil
}

// Warnings words the entries that are not counted, one to a line.
func (c Claim) Warnings() (warnings []string) {
	for _, task := range c.Unmatched {
		warnings = append(warnings, fmt.Sprintf("The checkpoint's completed task %q names no step for certain, so it is not counted.", task))
	}
	for _, position := range c.Lost {
		warnings = append(warnings, fmt.Sprintf("The checkpoint has step %d as done by a commit that this branch does not have, so it is not counted.", position))
	}
	return warnings
}

// IsFor reports whether there is a checkpoint, and it is the named plan's.
func IsFor(c *checkpoint.Checkpoint, root, name string) bool {
	return c != nil && name != "" && (c.Plan(root) == name || plan.Name(root, plan.File(root, c.Plan(root))) == name)
}

// UpdateCheckpoint brings the checkout's checkpoint up to date with a run's steps, if there is one
// and it is for q.Plan, under q.Name or q.FormerName. It never creates one. It returns the file's new
// text, or "" if it left the file alone.
//
// The completed tasks become exactly the completed steps, plus any entries that name no step. If that
// takes any entry out, the file is backed up first. Notes, mode, name and unknown fields stay, and the current phase
// in the phase stack gets the new progress.
//
// A damaged file is left as it is, with a *checkpoint.DamagedError. No error here need stop a run.
func UpdateCheckpoint(ctx context.Context, repo *git.Repo, q Query, steps []*record.Step) (written string, err error) {
	c, err := checkpoint.Load(repo.Root, checkpoint.File)
	if err != nil || !IsFor(c, repo.Root, q.Name) && !IsFor(c, repo.Root, q.FormerName) {
		return "", err
	}
	before := c.Text()
	claimed, _ := Recorded(c, q.Plan)
	var done []int
	for _, step := range steps {
		if step.State == record.StepCompleted {
			done = append(done, step.Position)
		}
	}
	Advance(c, q.Plan, done, true)
	c.PlanFile, c.Phase, c.CurrentTask = q.Name, checkpoint.Review, ""
	if next := NextStep(steps); next > 0 {
		c.Phase, c.CurrentTask = checkpoint.Execution, q.Plan.Reference(next)
	}
	if c.Text() == before {
		return "", nil
	}
	c.Touch(time.Now())
	if slices.ContainsFunc(claimed, func(position int) bool { return !slices.Contains(done, position) }) {
		_, err = checkpoint.Replace(repo.Root, c)
	} else {
		err = checkpoint.WriteText(repo.Root, checkpoint.File, c.Text())
	}
	if err != nil {
		return "", err
	}
	return c.Text(), errors.Join(Stamp(ctx, repo, c, q.Plan, steps), checkpoint.NoteProgress(repo.Root, len(done), len(steps)))
}

// NextStep returns the position of the first step that is neither completed nor skipped, or 0.
func NextStep(steps []*record.Step) int {
	return 1 + slices.IndexFunc(steps, func(s *record.Step) bool {
		return s.State != record.StepCompleted && s.State != record.StepSkipped
	})
}

// Recorded returns the positions of the steps that a checkpoint has as done, and the entries that
// name no step beyond doubt.
func Recorded(c *checkpoint.Checkpoint, p *plan.Plan) (positions []int, unmatched []checkpoint.Task) {
	for _, task := range c.Completed {
		found := p.Find(task.String())
		if positions = append(positions, found...); found == nil {
			unmatched = append(unmatched, task)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions), unmatched
}

// Advance sets a checkpoint's tasks and phase by the steps that are done, and by whether work on the
// plan has started. Entries that name no step are kept, as is a current task that is still to do.
func Advance(c *checkpoint.Checkpoint, p *plan.Plan, done []int, started bool) {
	_, unmatched := Recorded(c, p)
	c.Completed = nil
	next := 0
	for position := 1; position <= len(p.Steps); position++ {
		if slices.Contains(done, position) {
			c.Completed = append(c.Completed, checkpoint.TaskNamed(p.Reference(position)))
		} else if next == 0 {
			next = position
		}
	}
	switch current := p.Find(c.CurrentTask); {
	case len(c.Completed) == 0 && !started:
		c.Phase, c.CurrentTask = checkpoint.Design, ""
	case next == 0:
		c.Phase, c.CurrentTask = checkpoint.Review, ""
	case c.CurrentTask == "", current != nil && slices.Contains(done, current[0]):
		c.Phase, c.CurrentTask = checkpoint.Execution, p.Reference(next)
	default:
		c.Phase = checkpoint.Execution
	}
	c.Completed = append(c.Completed, unmatched...)
}

// Stamp records what the plan and the branch are as a checkpoint is saved, and which steps rest on
// a run's commits.
func Stamp(ctx context.Context, repo *git.Repo, c *checkpoint.Checkpoint, p *plan.Plan, steps []*record.Step) error {
	head, err := repo.Head(ctx)
	if err != nil {
		return err
	}
	stamp := checkpoint.Stamp{Plan: PlanDigest(p), Branch: head.Branch, Commit: string(head.Commit)}
	for _, step := range steps {
		if step.State == record.StepCompleted && step.Commit != "" {
			stamp.Committed = append(stamp.Committed, step.ID)
		}
	}
	return checkpoint.SaveStamp(repo.GitDir, c, stamp)
}

// PlanDigest identifies a plan's text, whichever of its boxes are ticked.
func PlanDigest(p *plan.Plan) string { return checkpoint.Digest(plan.WithoutTicks(p.Text)) }
