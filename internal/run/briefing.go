package run

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/adapters"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/check"
	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/memory"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

// briefer gathers what an attempt is told.
type briefer struct {
	*session
	env    *check.Env
	root   string
	source brief.Source
	// withoutCode says that the index is not to be waited for.
	withoutCode bool
}

// sourceAt leaves out the plan, which a brief has in a better form.
func sourceAt(s *session, dir string, repo *git.Repo) brief.Source {
	settings := s.inputs.config
	settings.Index.Exclude = withExcluded(settings.Index.Exclude, s.run().Plan) // Each tick would have it indexed again.
	return brief.Source{
		Home: s.Home, Dir: dir, Repo: repo, Settings: &settings.Index, Wait: settings.Context.Wait.Duration,
		Hidden: []string{s.run().Plan, ".gatekeeper/plans/", ".gatekeeper/codebase/", config.ProjectFile, checkpoint.File},
	}
}

var globCharacter = regexp.MustCompile(`[\\*?\[\]{}]`)

// withExcluded returns some patterns with one more, which matches only a file.
func withExcluded(patterns []string, file string) []string {
	return append(slices.Clip(patterns), "/"+globCharacter.ReplaceAllString(file, `\$0`))
}

// source returns the workspace's code, which has some work in it. It learns the secrets that no prompt may
// show, and leaves out their files and those that were copied in, whatever git says of them now.
func (d *desk) source(work record.Work) (brief.Source, error) {
	s := d.session
	source := sourceAt(s, d.ws.Root, d.ws.Repo)
	source.SharedWith, source.Tree = s.line.Repo.CommonDir, work.Tree
	source.Hidden = append(source.Hidden, d.ws.Withheld()...)
	base, err := s.line.Tree(s.ctx, work.Base)
	if err != nil {
		return source, err
	}
	secrets, err := d.env.Secrets(s.ctx, base, work.Tree)
	for _, found := range secrets {
		source.Settings.Exclude = withExcluded(source.Settings.Exclude, found.File)
	}
	d.lastSource = source
	return source, err
}

// write returns the prompt for the attempt that a step has just been given, which starts from some work.
func (b briefer) write(
	ctx context.Context, step *record.Step, earlier []*record.Attempt, work record.Work, traits agent.Traits,
) (brief.Brief, error) {
	state, settings := b.state(), b.inputs.config
	if b.withoutCode {
		settings.Context.Enabled = false
	}
	bound := checkStep(b.session, step)
	in := brief.Input{
		Plan: b.inputs.plan.Plan, PlanName: state.Run.Plan, Steps: state.Steps, Step: step, Earlier: earlier,
		Gates: bound.Gates(state.Run.Gates, b.root), Debt: state.Run.Debt, Last: bound.Last, Guards: settings.Guards,
		Tolerates: b.env.ToleratesOld, Notes: notesFor(state, step), Needs: b.needs(step), Settings: settings.Context,
		Services: settings.Services, ReportTool: traits.ReportTool, AllowSharedChanges: settings.Agent.AllowSharedChanges,
	}
	in.Changed = b.latestChanges(step)
	if err := b.addDiffs(&in, work); err != nil {
		return brief.Brief{}, err
	}
	if b.Store != nil && settings.Context.Memories > 0 {
		var err error
		if in.Memories, err = b.Store.Memories(b.ctx, state.Run.Clone, memory.Considered); err != nil {
			return brief.Brief{}, err
		}
	}
	if b.desk != nil {
		b.desk.lastMemories = in.Memories
	}
	written, err := brief.Write(ctx, in, b.source)
	b.evidence.mask.Hide(&written.Text)
	return written, err
}

func (b briefer) addDiffs(in *brief.Input, work record.Work) (err error) {
	repo := b.line.Repo
	if in.Diff, err = brief.Diff(b.ctx, repo, work.Start, work.Tree, brief.DiffLimit); err != nil {
		return err
	}
	// The rest is a help, and is left out if its snapshots have been cleaned away.
	kept := slices.DeleteFunc(slices.Clone(in.Earlier), func(a *record.Attempt) bool { return a.Tree == "" })
	if n := len(kept); n > 0 && len(work.Conflicts) > 0 {
		base, _ := b.line.Tree(b.ctx, kept[n-1].Base)
		in.DroppedDiff, _ = brief.Diff(b.ctx, repo, base, kept[n-1].Tree, brief.DiffLimit)
	}
	if earlier := in.Step.Earlier; earlier != nil && len(kept) == 0 && len(work.Conflicts) > 0 {
		in.DroppedDiff, _ = brief.Diff(b.ctx, repo, git.Tree(earlier.Commit+"^"), git.Tree(earlier.Commit), brief.DiffLimit)
	}
	judged := slices.DeleteFunc(kept, func(a *record.Attempt) bool { return !a.Outcome.Spent() })
	if n := len(judged); n > 1 && in.Step.Restored == 0 && judged[n-2].Base == judged[n-1].Base {
		in.LastDiff, _ = brief.Diff(b.ctx, repo, judged[n-2].Tree, judged[n-1].Tree, brief.DiffLimit/3)
	}
	return nil
}

// needs returns the steps that one names in its fields, with what the first few changed.
func (b briefer) needs(step *record.Step) (needs []brief.Needed) {
	state := b.state()
	for _, position := range b.inputs.step(step).Needs() {
		needed := brief.Needed{Step: state.Steps[position-1]}
		if needed.Commit != "" && len(needs) < brief.NeedsShown {
			needed.Changed = b.changedBy(needed.Step)[needed.Position]
		}
		needs = append(needs, needed)
	}
	return needs
}

// latestChanges returns what the last few committed steps before one changed.
func (b briefer) latestChanges(step *record.Step) map[int][]string {
	before := slices.Clone(b.state().Steps[:step.Position-1])
	before = slices.DeleteFunc(before, func(s *record.Step) bool { return s.Commit == "" })
	return b.changedBy(before[max(0, len(before)-brief.ChangesShown):]...)
}

// changedBy returns the files of some steps' commits, by position. A brief can do without them.
func (b briefer) changedBy(steps ...*record.Step) map[int][]string {
	if len(steps) == 0 {
		return nil
	}
	var commits []git.CommitID
	for _, step := range steps {
		commits = append(commits, step.Commit)
	}
	files, _ := b.trees.FilesOf(b.ctx, b.line.Repo, commits)
	isExempt := func(path string) bool { return Exempt(b.run().Plan, path) }
	changed := map[int][]string{}
	for _, step := range steps {
		changed[step.Position] = slices.DeleteFunc(slices.Clone(files[step.Commit]), isExempt)
	}
	return changed
}

// notesFor returns the user's guidance for a step, as it now stands.
func notesFor(state policy.State, step *record.Step) []string {
	return slices.Concat(state.Run.Notes, state.Step(step.Key).Advice.Notes)
}

// NextBrief returns the brief for the next attempt at a step, and changes nothing. The run is one
// that has been saved, or else a draft with its steps; repo is nil outside a git checkout.
func NextBrief(
	ctx context.Context, host Host, repo *git.Repo, run *record.Run, steps []*record.Step, pick func([]*record.Step) (*record.Step, error),
) (brief.Brief, error) {
	s := newSession(ctx, host, run, repo)
	env := &check.Env{Baseline: run.Options.Baseline}
	if err := imagine(s, env, steps); err != nil {
		return brief.Brief{}, err
	}
	step, err := pick(s.state().Steps)
	if err != nil {
		return brief.Brief{}, err
	}
	earlier := s.state().AttemptsAt(step)
	settings, err := agentFor(s, step, earlier)
	if err != nil {
		return brief.Brief{}, err
	}
	var work record.Work
	if step.Work != nil {
		work = *step.Work
	}
	b := briefer{session: s, env: env, root: run.Origin, source: sourceAt(s, run.Origin, repo)}
	return b.write(ctx, policy.AtNextAttempt(step, s.loop.limits), earlier, work, adapters.New(settings).Traits())
}

// imagine sets a session up as a run would find it, without taking hold of anything.
func imagine(s *session, env *check.Env, steps []*record.Step) error {
	if s.run().HasStarted() {
		if err := (recovery{s}).load(); err != nil {
			return err
		}
		_ = json.Unmarshal([]byte(s.documents[memoryDocument]), &env.Memory) // With none, nothing is tolerated.
		return recovery{s}.loadInputs()
	}
	s.journal.start(policy.State{Run: *s.run(), Steps: steps})
	for _, name := range frozenNames {
		var err error
		if s.inputs.texts[name], err = s.inputs.read(name); err != nil {
			return err
		}
	}
	if err := s.inputs.parse(nil); err != nil {
		return err
	}
	if err := s.record(policy.Planned{Outline: s.inputs.outline(nil)}); err != nil {
		return err
	}
	gates, err := chooseGates(s, s.run().Origin, s.line.Repo)
	if err != nil {
		return err
	}
	return s.record(policy.GatesChosen{Gates: gates})
}
