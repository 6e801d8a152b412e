package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// Checkpoints saves and restores where work on a plan stands.
type Checkpoints struct{ *control.Project }

// NewCheckpoints returns a checkout's.
func NewCheckpoints(p *control.Project) Checkpoints { return Checkpoints{p} }

// CheckpointOptions set a checkpoint's fields. Those that are nil are worked out, or kept.
type CheckpointOptions struct {
	Plan                                              string
	Completed, Current, Phase, Mode, PhaseName, Notes *string
	// Force replaces a damaged checkpoint.
	Force bool
	// Ask is called if nothing shows which steps are done. Its answer is read as Completed is.
	Ask func(*plan.Plan) (string, error)
}

// SavedCheckpoint is a checkpoint that has just been written.
type SavedCheckpoint struct {
	*checkpoint.Checkpoint
	Done, Total int
	// Backup is where the checkpoint that was overwritten is kept, and Replaced its plan if that was another.
	Backup, Replaced string
	Warnings         []string
}

// ErrNoPlan means that there is nothing to make a checkpoint of.
var ErrNoPlan = errors.New("no plan file was found; write one in docs/plans/ (in Claude Code, /writing-plans or plan mode can), or name one with `gatekeeper checkpoint PLAN`")

// UnknownStepError means that words given for a step name none.
type UnknownStepError struct{ error }

// withRemedy says what to do about a damaged checkpoint.
func withRemedy(err error) error {
	if isDamaged(err) {
		return fmt.Errorf("%w; repair it, or replace it with `gatekeeper checkpoint --force`, which keeps a copy", err)
	}
	return err
}

func isDamaged(err error) bool {
	_, damaged := errors.AsType[*checkpoint.DamagedError](err)
	return damaged
}

// Save writes where work on a plan stands.
func (cs Checkpoints) Save(ctx context.Context, options CheckpointOptions) (saved SavedCheckpoint, err error) {
	root := cs.Repo.Root
	pp, err := cs.planToCheckpoint(ctx, options.Plan)
	if err != nil {
		return saved, err
	}
	c, err := checkpoint.Load(root, checkpoint.File)
	switch {
	case err != nil && (!options.Force || !isDamaged(err)):
		return saved, withRemedy(err)
	case c == nil:
		c = &checkpoint.Checkpoint{}
	case !progress.IsFor(c, root, pp.Name):
		saved.Replaced, c = c.PlanFile, c.ForOtherPlan()
	}
	if err := cs.gatherProgress(ctx, c, &pp, options); err != nil {
		return saved, err
	}
	stack, stackErr := NewPhases(cs.Project).load()
	if stackErr != nil {
		saved.Warnings = append(saved.Warnings, stackErr.Error())
	} else if phase := stack.Current(); phase != nil {
		c.PhaseName = phase.Name
	}
	c.PlanFile, c.PhaseName = pp.Name, cmp.Or(c.PhaseName, pp.Plan.Title)
	options.setFields(c, pp)
	c.Touch(time.Now())
	saved.Backup, err = checkpoint.Replace(root, c)
	if err != nil {
		return saved, err
	}
	_, unmatched := progress.Recorded(c, pp.Plan)
	saved.Checkpoint, saved.Done, saved.Total = c, pp.Completed(), len(pp.Steps)
	saved.Warnings = append(saved.Warnings, progress.Claim{Unmatched: unmatched}.Warnings()...)
	if err := progress.Stamp(ctx, cs.Repo, c, pp.Plan, pp.Steps); err != nil || stack == nil {
		return saved, err
	}
	return saved, checkpoint.NoteProgress(root, saved.Done, saved.Total)
}

// setFields sets the tasks from a plan's progress, and then what the user has given.
func (o CheckpointOptions) setFields(c *checkpoint.Checkpoint, pp control.PlanProgress) {
	var done []int
	for _, step := range pp.Steps {
		if step.State == record.StepCompleted {
			done = append(done, step.Position)
		}
	}
	started := pp.Run != nil || c.Phase == checkpoint.Execution && o.Completed == nil
	if o.Current != nil {
		current := *o.Current
		if positions, err := NamedSteps(pp.Plan, current); err == nil && len(positions) == 1 {
			current = pp.Plan.Reference(positions[0])
		} else if strings.EqualFold(current, "none") {
			current = ""
		}
		o.Current, started = &current, started || current != ""
	}
	progress.Advance(c, pp.Plan, done, started && len(pp.Steps) > 0)
	for field, value := range map[*string]*string{&c.CurrentTask: o.Current, &c.Phase: o.Phase, &c.Mode: o.Mode, &c.PhaseName: o.PhaseName, &c.Notes: o.Notes} {
		if value != nil {
			*field = *value
		}
	}
}

// gatherProgress adds to what runs, trailers and ticks show: what the user says, or else what the
// earlier checkpoint and the commit subjects do.
func (cs Checkpoints) gatherProgress(
	ctx context.Context, c *checkpoint.Checkpoint, pp *control.PlanProgress, options CheckpointOptions,
) error {
	if options.Current != nil && positionRange.MatchString(*options.Current) {
		if _, err := NamedSteps(pp.Plan, *options.Current); err != nil {
			return err
		}
	}
	switch {
	case pp.IsRunning() && options.Completed != nil:
		return fmt.Errorf("run %s is working on this plan, and decides which steps are done; leave out --completed, or stop it first with `gatekeeper pause`", pp.Run.ID)
	case pp.IsRunning():
		return nil
	case options.Completed != nil:
		c.Completed = nil
	}
	if err := cs.Plans().CountClaims(ctx, pp, c); err != nil {
		return err
	}
	if options.Completed != nil {
		return completeNamed(*pp, *options.Completed)
	}
	head, err := cs.Repo.Head(ctx)
	if err != nil {
		return err
	}
	if head.Commit != "" {
		// The earlier checkpoint has weighed the commits before it, and the user may have corrected it.
		stamp, _ := checkpoint.StampOf(cs.Repo.GitDir, c)
		mentioned, err := progress.Mentioned(ctx, cs.Repo, pp.Name, pp.Plan, stamp.Commit)
		if err != nil {
			return err
		}
		for _, position := range mentioned {
			if step := pp.Steps[position-1]; !step.Settled() && step.Loss == "" {
				policy.ShowDone(step)
			}
		}
	}
	if pp.Completed() > 0 || len(pp.Steps) == 0 || pp.Run != nil || options.Ask == nil || options.Phase != nil ||
		options.Current != nil {
		return nil
	}
	answer, err := options.Ask(pp.Plan)
	if err != nil {
		return err
	}
	return completeNamed(*pp, answer)
}

// completeNamed counts the steps in a list that the user typed as done, whatever git says of them.
func completeNamed(pp control.PlanProgress, list string) error {
	positions, err := NamedSteps(pp.Plan, list)
	for _, position := range positions {
		policy.ShowDone(pp.Steps[position-1])
	}
	return err
}

var positionRange = regexp.MustCompile(`^(\d+)(?:\s*-\s*(\d+))?$`)

// NamedSteps reads a list that a user typed, such as "1-3,5". Plain numbers are positions; ids,
// titles and the plan's own numbering, as in "Task 2b", also work.
func NamedSteps(p *plan.Plan, list string) (positions []int, err error) {
	parts := strings.Split(list, ",")
	if strings.Trim(list, "0123456789,- ") == "" && !strings.Contains(list, " -") {
		parts = strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	} else if whole := p.Find(list); whole != nil && !positionRange.MatchString(strings.TrimSpace(parts[0])) {
		return whole, nil
	}
	for _, part := range parts {
		part = strings.TrimSpace(part)
		var found []int
		switch m := positionRange.FindStringSubmatch(part); {
		case part == "", strings.EqualFold(part, "none"):
			continue
		case strings.EqualFold(part, "all"):
			found = between(1, len(p.Steps), len(p.Steps))
		case m != nil:
			first, _ := strconv.Atoi(m[1])
			last, _ := strconv.Atoi(cmp.Or(m[2], m[1]))
			found = between(first, last, len(p.Steps))
		default:
			found = p.Find(part)
		}
		if found == nil {
			return nil, UnknownStepError{fmt.Errorf("the plan has no step %q; give positions from 1 to %d, as in 1-3,5, or ids or titles from `gatekeeper plan show`", part, len(p.Steps))}
		}
		positions = append(positions, found...)
	}
	return positions, nil
}

func between(first, last, limit int) (positions []int) {
	for n := first; first >= 1 && last <= limit && n <= last; n++ {
		positions = append(positions, n)
	}
	return positions
}

// planToCheckpoint reads the named plan, or the newest. One that is still being designed may have no steps yet.
func (cs Checkpoints) planToCheckpoint(ctx context.Context, given string) (control.PlanProgress, error) {
	names := []string{cs.PlanName(given)}
	if given == "" {
		names = cs.newestPlans()
		if len(names) == 0 {
			return control.PlanProgress{}, ErrNoPlan
		}
	}
	var first control.PlanProgress
	for _, name := range names {
		pp, err := cs.planOrDraft(ctx, name)
		if err == nil && len(pp.Steps) > 0 {
			return pp, nil
		}
		pp.Err = err
		if first.Name == "" || first.Err != nil && err == nil {
			first, first.Name = pp, name
		}
	}
	return first, first.Err
}

// planOrDraft returns a plan's progress, with no regard to the checkpoint.
func (cs Checkpoints) planOrDraft(ctx context.Context, name string) (control.PlanProgress, error) {
	file := plan.File(cs.Repo.Root, name)
	pp, err := cs.Plans().WithoutCheckpoint(ctx, name)
	if errors.Is(err, plan.ErrNoSteps) {
		source, err := plan.ReadText(file, name)
		return control.PlanProgress{Name: name, Plan: &plan.Plan{Title: plan.Stem(name), Text: source}}, err
	}
	return pp, err
}

// newestPlans lists the plans in docs/plans/, or if there are none the others, the newest first.
func (cs Checkpoints) newestPlans() []string {
	names := plan.Discover(cs.Repo.Root)
	folder := path.Dir(checkpoint.File) + "/"
	beside := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, folder) })
	if len(beside) > 0 {
		names = beside
	}
	modified := map[string]time.Time{}
	for _, name := range names {
		if info, err := os.Stat(plan.File(cs.Repo.Root, name)); err == nil {
			modified[name] = info.ModTime()
		}
	}
	// A fresh clone writes every file at once, and then the date in a name decides.
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(modified[b].Compare(modified[a]), strings.Compare(b, a))
	})
	return names
}
