package run

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/acp"
	"gatekeeper/internal/agent/claude"
	"gatekeeper/internal/agent/codex"
	"gatekeeper/internal/agent/command"
	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// NewAgent returns the agent that the settings name.
func NewAgent(settings config.Agent) agent.Agent {
	switch settings.Kind {
	case config.KindCommand:
		return command.Agent{Settings: settings}
	case config.KindCodex:
		return codex.Agent{Settings: settings}
	case config.KindACP:
		return acp.Agent{Settings: settings}
	}
	return claude.Agent{Settings: settings}
}

// WithOptions lays a run's flags over its config.
func WithOptions(c config.Config, o record.Options) config.Config {
	if o.Auto {
		c.Run.Attempts, c.Review.Enabled, c.Assess.Enabled, c.Replan.Enabled = config.AutoAttempts, true, true, true
	}
	c = c.WithAgent(o.Agent)
	c.Agent.Model = cmp.Or(o.Model, c.Agent.Model)
	c.Run.Attempts = cmp.Or(o.Attempts, c.Run.Attempts)
	c.Run.MaxCost = cmp.Or(o.MaxCost, c.Run.MaxCost)
	c.Run.MaxStepCost = cmp.Or(o.MaxStepCost, c.Run.MaxStepCost)
	if o.Review != nil {
		c.Review.Enabled = *o.Review
	}
	return c
}

// preflight finds the problems that would otherwise show only after an agent had done its work.
func (s *session) preflight() error {
	var broken []string
	for _, remark := range s.plan.Remarks {
		if remark.Kind == plan.RemarkDependency {
			broken = append(broken, remark.At(s.run.Plan))
		}
	}
	if len(broken) > 0 {
		return errors.New("the order of the plan's steps cannot be worked out:\n" + strings.Join(broken, "\n"))
	}
	origin, err := git.Open(s.ctx, s.run.Origin)
	if err != nil {
		return err
	}
	if _, err := workspace.CheckIdentity(s.ctx, origin); err != nil {
		return err
	}
	if s.profile, err = s.checkAgent(s.config.Agent); err != nil {
		return err
	}
	if s.config.Review.Enabled {
		s.reviewer = NewAgent(s.config.Reviewer())
		if _, err = s.checkAgent(s.config.Reviewer()); err != nil {
			return fmt.Errorf("the reviewer cannot run: %w", err)
		}
	}
	if err := s.checkDelivery(origin); err != nil {
		return err
	}
	return workspace.CheckDisk(origin.CommonDir, s.Home.DataDir)
}

func (s *session) checkAgent(settings config.Agent) (agent.Profile, error) {
	who := NewAgent(settings)
	if err := agent.CheckCaps(who, s.config.Run); err != nil {
		return agent.Profile{}, err
	}
	return who.Check(s.ctx, s.run.Origin)
}

// DescribeAgent says which agent will run, and whether its shell is sandboxed.
func DescribeAgent(settings config.Agent, version string) string {
	name := strings.TrimSpace(NewAgent(settings).Traits().Name + " " + version)
	if settings.Sandbox {
		return name + "; its shell is sandboxed"
	}
	return name + "; its shell is not sandboxed, and can do whatever you can"
}

// DescribeGates returns a line for each gate, or one that says that there are none.
func DescribeGates(gates []record.Gate) []string {
	if len(gates) == 0 {
		return []string{"none yet, so steps are unverified until the project has some (see `gatekeeper init`)"}
	}
	var lines []string
	for _, g := range gates {
		line := text.Line(gate.Command(g), 2000)
		if g.FromPlan {
			line += " (from the plan)"
		} else if !strings.Contains(line, g.Name) && !g.Detected() {
			line = g.Name + ": " + line
		}
		lines = append(lines, line)
	}
	return lines
}

func (s *session) opening(verb string) record.Event {
	done := 0
	for _, step := range s.steps {
		if step.State == record.StepCompleted {
			done++
		}
	}
	e := s.event(record.EventRunStarted, nil, fmt.Sprintf("%s %s: %s (%s, %s", verb, s.run.ID, s.run.Title, s.run.Plan, text.Count(len(s.steps), "step")))
	if done > 0 {
		e.Text += fmt.Sprintf(", %d already done", done)
	}
	e.Text += ")"
	row := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				e.Details, label = append(e.Details, fmt.Sprintf("%-9s%s", label, value)), ""
			}
		}
	}
	row("Branch", cmp.Or(s.run.Branch, "none (detached HEAD); keep the commits with `git switch -c NAME`"))
	if s.run.InWorktree() {
		row("Worktree", s.run.Checkout)
	}
	gates := DescribeGates(s.run.Gates)
	for i, step := range s.plan.Steps {
		for _, command := range step.Commands {
			if !s.steps[i].Settled() {
				gates = append(gates, fmt.Sprintf("%s (from the plan, for step %d)", text.Line(command.Run, 2000), i+1))
			}
		}
	}
	row("Gates", gates...)
	row("Agent", DescribeAgent(s.config.Agent, s.profile.Version))
	if s.reviewer != nil {
		row("Review", s.reviewer.Traits().Name)
	}
	if s.config.Assess.Enabled || s.config.Replan.Enabled {
		row("If stuck", map[[2]bool]string{{true, true}: "assess, and replan", {true, false}: "assess", {false, true}: "replan"}[[2]bool{s.config.Assess.Enabled, s.config.Replan.Enabled}])
	}
	row("Paid by", cmp.Or(s.profile.Account, "whichever account the agent itself uses"))
	row("Caps", s.describeCaps())
	if s.run.InWorktree() {
		e.Details = append(e.Details, "That worktree now belongs to the run. You can go on working in your own checkout.")
	} else {
		e.Details = append(e.Details, "This checkout now belongs to the run: until it stops, edits made here count as the agent's.")
	}
	return e
}

func (s *session) describeCaps() string {
	var caps []string
	if limit := s.config.Run.MaxCost; limit > 0 {
		caps = append(caps, text.Cost(&limit)+" in all")
	}
	if limit := s.config.Run.MaxStepCost; limit > 0 {
		caps = append(caps, text.Cost(&limit)+" a step")
	}
	if until := s.run.Options.Until; !until.IsZero() {
		caps = append(caps, "until "+text.Moment(until))
	}
	return strings.Join(caps, ", ")
}
