package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/config"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// The files that a run works from copies of. These are also the names of their documents.
const (
	frozenPlan          = "plan"
	frozenUserConfig    = "user-config"
	frozenProjectConfig = "project-config"
)

var frozenNames = []string{frozenPlan, frozenUserConfig, frozenProjectConfig}

// frozenPlanFile is a copy of the plan among the run's logs, for restoring a deleted one.
const frozenPlanFile = "plan.md"

// inputs are the plan and the config, as they were when the run last started or resumed.
type inputs struct {
	session *session
	texts   map[string]string

	// plan has the run's revisions, and relates the result to the file.
	plan progress.Revised
	// earlierReading is the step_level that gives the run's steps, if the plan alone no longer does.
	earlierReading string
	// config has the run's flags laid over it.
	config config.Config
	// accounts decide the caps that the config leaves open.
	accounts accounts
}

// WithOptions lays a run's flags over its config.
func WithOptions(c config.Config, o record.Options) config.Config {
	if o.Auto {
		c.Run.Attempts, c.Review.Enabled, c.Assess.Enabled, c.Replan.Enabled = config.AutoAttempts, true, true, true
	}
	c.Agent.Sandbox = c.Agent.Sandbox && !o.NoSandbox
	c = c.WithAgent(o.Agent)
	c.Agent.Model = cmp.Or(o.Model, c.Agent.Model)
	c.Run.Attempts = cmp.Or(o.Attempts, c.Run.Attempts)
	// A cap that a flag has lifted is negative, and in a config it is zero.
	if o.MaxCost != 0 {
		c.Run.MaxCost = max(0, o.MaxCost)
	}
	if o.MaxStepCost != 0 {
		c.Run.MaxStepCost = new(max(0, o.MaxStepCost))
	}
	if o.MaxStepTokens != 0 {
		c.Run.MaxStepTokens = new(max(0, o.MaxStepTokens))
	}
	if o.Review != nil {
		c.Review.Enabled = *o.Review
	}
	return c
}

// LimitsOf returns what bounds a run with a config, but for the caps of a step: see accounts.
func LimitsOf(c config.Config) policy.Limits {
	return policy.Limits{
		Attempts: c.Run.Attempts, MaxBackoff: c.Run.MaxBackoff.Duration, MaxCost: c.Run.MaxCost,
		RetryDelay:   c.Run.RetryDelay.Duration,
		ReviewRounds: c.Review.Rounds, Assess: c.Assess.Enabled, Replan: c.Replan.Enabled,
		FollowRounds: c.PullRequest.Rounds, FollowCost: c.PullRequest.MaxCost,
		Thresholds: policy.Thresholds{
			TimeRatio: c.Replan.TimeRatio, AttemptsRatio: c.Replan.AttemptsRatio,
			UnexpectedFiles: c.Replan.UnexpectedFiles, Failures: c.Replan.Failures,
		},
	}
}

func (in *inputs) path(name string) string {
	run := in.session.run()
	user, project := config.Files(in.session.Home, run.Origin)
	return map[string]string{
		frozenPlan: plan.File(run.Origin, run.Plan), frozenUserConfig: user, frozenProjectConfig: project,
	}[name]
}

func (in *inputs) describe(name string) string {
	switch name {
	case frozenPlan:
		return "plan " + in.session.run().Plan
	case frozenProjectConfig:
		return "config " + config.ProjectFile
	}
	return "config " + in.path(name)
}

func (in *inputs) read(name string) (string, error) {
	run := in.session.run()
	switch name {
	case frozenPlan:
		return plan.ReadText(in.path(name), run.Plan)
	case frozenProjectConfig:
		source, err := config.ReadProject(run.Origin)
		return source.Text, err
	}
	source, err := config.Read(in.path(name))
	return source.Text, err
}

// meaning leaves out a plan's ticks, which decide nothing while a run works.
func meaning(name, body string) string {
	if name == frozenPlan {
		return plan.WithoutTicks(body)
	}
	return body
}

// parse reads the copies, with the run's flags and some revisions.
func (in *inputs) parse(revisions []record.Revision) error {
	run := in.session.run()
	written, err := plan.Parse(in.texts[frozenPlan], run.Plan)
	if err != nil {
		return err
	}
	settings, err := config.Parse(
		config.Source{Path: in.path(frozenUserConfig), Text: in.texts[frozenUserConfig]},
		config.Source{Path: in.path(frozenProjectConfig), Text: in.texts[frozenProjectConfig]})
	if err != nil {
		return err
	}
	in.plan, in.config = progress.Revise(written, revisions).With(run.Added), WithOptions(settings, run.Options)
	in.session.loop.limits = LimitsOf(in.config)
	in.accounts.capSteps(&in.session.loop.limits, in.config.Run)
	if desk := in.session.desk; desk != nil {
		desk.configure()
	}
	return nil
}

func (in *inputs) set(name, body string) error {
	if was, known := in.texts[name]; known && was == body {
		return nil
	}
	in.texts[name] = body
	stored, err := in.withhold(name, body)
	in.session.journal.SetDocument(name, stored)
	return err
}

// isSuspect reports whether a file is still as some attempt left it. With accept, the user has
// vouched for it, and it no longer counts as such.
func (in *inputs) isSuspect(name, onDisk string, accept bool) (bool, error) {
	s := in.session
	if accept {
		return false, s.Store.ForgetAttemptEdit(s.ctx, in.path(name))
	}
	return s.Store.IsAttemptEdit(s.ctx, in.path(name), meaning(name, onDisk))
}

// freeze takes copies for a run that has none.
func (in *inputs) freeze(accept bool, names ...string) error {
	for _, name := range names {
		onDisk, err := in.read(name)
		if err != nil {
			return err
		}
		suspect, err := in.isSuspect(name, onDisk, accept)
		if err != nil {
			return err
		}
		if suspect {
			return fmt.Errorf("the %s was last changed during an attempt, so an agent may have written it; "+
				"undo the change, or read it and accept it with --reload", in.describe(name))
		}
		if err := in.set(name, onDisk); err != nil {
			return err
		}
	}
	return nil
}

// refreeze adopts what the user has edited. While they are on other work, their plan and their
// repository's config are not this run's.
func (in *inputs) refreeze(accept, away bool) error {
	s := in.session
	for _, name := range frozenNames {
		if away && in.isInCheckout(name) {
			continue
		}
		onDisk, err := in.read(name)
		if errors.Is(err, fs.ErrNotExist) {
			restore := shellquote.Join("cp", s.logFile(nil, frozenPlanFile), in.path(frozenPlan))
			return fail(record.CausePlanMissing, "the plan "+s.run().Plan+" is missing",
				record.Remedy{Command: restore, Purpose: "restore it from the run's copy"}, s.resumeRemedy("continue once it is back"))
		} else if err != nil {
			return err
		}
		suspect, err := in.isSuspect(name, onDisk, accept)
		if err != nil {
			return err
		}
		if name == frozenPlan && in.earlierReading != "" {
			in.texts[name] = s.documents[name] // The line that kept the reading was never in the file.
		}
		edited := meaning(name, onDisk) != meaning(name, in.texts[name])
		if edited && suspect {
			in.warnFrozen(name)
			continue
		}
		if edited {
			s.notice("The %s was edited, and the run has adopted the edit.", in.describe(name))
		}
		if err := in.set(name, onDisk); err != nil {
			return err
		}
	}
	return nil
}

func (in *inputs) warnFrozen(name string) {
	s := in.session
	s.journal.AddOnce(record.Warning("The %s was changed during an attempt. The run keeps to its frozen copy; `%s --reload` adopts the file as it stands.",
		in.describe(name), s.run().Command("resume")))
}

func (in *inputs) isInCheckout(name string) bool {
	return name == frozenProjectConfig || name == frozenPlan && filepath.IsLocal(in.session.run().Plan)
}

// watch notes the inputs that the workspace has no copy of, since an agent that changed one would
// change the real file. The result is called after the agent, and remembers any change as suspect.
func (in *inputs) watch() (after func()) {
	before := map[string]string{}
	for _, name := range frozenNames {
		if !in.isInCheckout(name) {
			before[name], _ = in.read(name)
		}
	}
	return func() { in.suspectEditsSince(before) }
}

// suspectEditsSince takes the texts that some inputs had before an agent ran.
func (in *inputs) suspectEditsSince(before map[string]string) {
	for name, was := range before {
		if in.isInCheckout(name) {
			continue
		}
		now, err := in.read(name)
		if err != nil || now == was {
			continue
		}
		if name == frozenPlan {
			in.session.planFile.takeBackTicks()
		}
		if meaning(name, now) != meaning(name, was) {
			in.session.journal.SuspectEdit(in.path(name), meaning(name, now))
			in.warnFrozen(name)
		}
	}
}

// step returns the plan's own account of a step.
func (in *inputs) step(step *record.Step) plan.Step { return in.plan.Steps[step.Position-1] }

// query asks a history about the run's steps.
func (in *inputs) query() progress.Query { return queryFor(in.session.run(), in.plan.Plan) }

func queryFor(run *record.Run, p *plan.Plan) progress.Query {
	return progress.Query{Name: run.Plan, Plan: p, RunID: run.ID, Again: run.Again}
}

// outline returns the plan's steps for policy, each matched with the one that the run knew before.
func (in *inputs) outline(revisions []record.Revision) policy.Outline {
	var known []string
	for _, step := range in.session.state().Steps {
		known = append(known, step.ID)
	}
	p, times := in.plan.Plan, in.session.lessons.times()
	o := policy.Outline{Title: p.Title, Criteria: p.Criteria, Revisions: revisions, Formerly: plan.Match(known, p.IDs())}
	in.addRetitled(o.Formerly)
	for _, step := range p.Steps {
		o.Steps = append(o.Steps, record.Step{
			ID: step.ID, Title: step.Title, Human: step.Human, DependsOn: step.DependsOn, Declared: step.Flow.Declared,
			When: step.Flow.When.Step, WhenFailed: step.Flow.When.Failed,
			NeedsApproval: step.Flow.Approval, MaxAttempts: step.Flow.Attempts,
			Files: step.Files, Estimate: step.Duration(), Expected: times.Expected(step.Title, step.Files),
		})
	}
	for i, added := range in.plan.Added {
		o.Steps[len(in.plan.Sources)+i].Added = added.Kind
	}
	return o
}

// add gives the plan some more steps, and returns the event that gives them to the run.
func (in *inputs) add(more ...record.Added) policy.StepsAdded {
	run := in.session.run()
	for i := range more {
		in.session.evidence.mask.Hide(&more[i].Title, &more[i].Body)
	}
	in.plan = in.plan.With(run.WithAdded(more...))
	return policy.StepsAdded{Added: in.plan.Added, Outline: in.outline(run.Revisions)}
}
