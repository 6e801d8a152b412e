package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/control"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// ErrNoCheckpoint means that the checkout has no checkpoint file.
var ErrNoCheckpoint = errors.New("there is no checkpoint in " + checkpoint.File + "; save one with `gatekeeper checkpoint`, or see `gatekeeper phase list` for a suspended phase's")

// Restored is a checkpoint, held against the checkout as it is now.
type Restored struct {
	*checkpoint.Checkpoint
	// Progress counts the checkpoint's tasks as done. Its Err is set if the plan cannot be read.
	Progress control.PlanProgress
	// Unmatched are the completed tasks that name no step.
	Unmatched []checkpoint.Task
	// Next is the position of the step to take up, or 0 if there is none.
	Next int
	// PlanChange and BranchChange say what has happened since it was saved, and are empty if nothing has.
	PlanChange, BranchChange string
}

// Restore returns what is needed to go on from the checkpoint.
func (cs Checkpoints) Restore(ctx context.Context) (Restored, error) {
	r, err := cs.restore(ctx, checkpoint.File)
	if err != nil {
		return r, err
	}
	if stamp, ok := checkpoint.StampOf(cs.Repo.GitDir, r.Checkpoint); ok {
		err = cs.compareWithStamp(ctx, &r, stamp)
	} else {
		cs.compareTimes(ctx, &r)
	}
	if errors.Is(r.Progress.Err, fs.ErrNotExist) {
		r.PlanChange = "it is gone"
	}
	return r, err
}

func (cs Checkpoints) restore(ctx context.Context, file string) (r Restored, err error) {
	r.Checkpoint, err = checkpoint.Load(cs.Repo.Root, file)
	if err != nil || r.Checkpoint == nil {
		return r, cmp.Or(withRemedy(err), ErrNoCheckpoint)
	}
	name := plan.Name(cs.Repo.Root, plan.File(cs.Repo.Root, r.Plan(cs.Repo.Root)))
	pp := &r.Progress
	*pp, pp.Err = cs.planOrDraft(ctx, name)
	if pp.Err != nil {
		pp.Name, r.Unmatched = name, r.Completed
		return r, nil //nolint:nilerr // The notes are worth showing even so, and Progress.Err has the error.
	}
	if err := cs.Plans().CountClaims(ctx, pp, r.Checkpoint); err != nil {
		return r, err
	}
	var recorded []int
	recorded, r.Unmatched = progress.Recorded(r.Checkpoint, pp.Plan)
	steps := pp.Steps
	r.Next = progress.NextStep(steps)
	// A step that has been lost since comes before the one that was current.
	if current := pp.Plan.Find(r.CurrentTask); current != nil && !slices.Contains(recorded, r.Next) &&
		steps[current[0]-1].State != record.StepCompleted {
		r.Next = current[0]
	}
	return r, nil
}

func (cs Checkpoints) compareWithStamp(ctx context.Context, r *Restored, stamp checkpoint.Stamp) error {
	if r.Progress.Err != nil || progress.PlanDigest(r.Progress.Plan) != stamp.Plan {
		r.PlanChange = "it has been edited"
	}
	head, err := cs.Repo.Head(ctx)
	if err != nil {
		return err
	}
	contained, err := cs.Repo.Contains(ctx, head.Commit, git.CommitID(stamp.Commit))
	switch {
	case head.Branch != stamp.Branch:
		r.BranchChange = fmt.Sprintf("it was %s, and is now %s", cmp.Or(stamp.Branch, "a detached HEAD"),
			cmp.Or(head.Branch, "a detached HEAD"))
	case head.Commit == git.CommitID(stamp.Commit):
	case !contained:
		r.BranchChange = "it no longer has the commit " + text.ShortCommit(stamp.Commit)
	case stamp.Commit == "":
		r.BranchChange = cs.newCommits(ctx, "HEAD")
	default:
		r.BranchChange = cs.newCommits(ctx, stamp.Commit+"..HEAD")
	}
	return err
}

func (cs Checkpoints) newCommits(ctx context.Context, selection ...string) string {
	out, _ := cs.Repo.Run(ctx, slices.Concat([]string{"rev-list", "--count"}, selection, []string{"--"})...)
	if n, _ := strconv.Atoi(out); n > 0 {
		return "it has " + text.Count(n, "new commit")
	}
	return ""
}

// compareTimes is all that can be done for a checkpoint that was saved elsewhere.
func (cs Checkpoints) compareTimes(ctx context.Context, r *Restored) {
	if r.Updated().IsZero() {
		r.PlanChange, r.BranchChange = "it may have changed, since the checkpoint's time cannot be read", "it may have changed too"
		return
	}
	after := r.Updated().Unix() + 1
	if info, err := os.Stat(plan.File(cs.Repo.Root, r.Progress.Name)); err == nil && info.ModTime().Unix() >= after {
		r.PlanChange = "its file is newer than the checkpoint"
	}
	since := "--since=@" + strconv.FormatInt(after, 10)
	r.BranchChange = cs.newCommits(ctx, since, "HEAD")
	switches, _ := cs.Repo.Run(ctx, "log", "--walk-reflogs", since, "--grep-reflog=^checkout: moving from ",
		"--format=%gs", "HEAD", "--")
	if lines := strings.Split(switches, "\n"); switches != "" {
		from, _, _ := strings.Cut(strings.TrimPrefix(lines[len(lines)-1], "checkout: moving from "), " to ")
		if _, to, _ := strings.Cut(lines[0], " to "); to != from {
			r.BranchChange = fmt.Sprintf("it was %s, and is now %s", from, to)
		}
	}
}
