package run

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/claude"
	"gatekeeper/internal/agent/command"
	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// NewAgent returns the agent that the settings name.
func NewAgent(settings config.Agent) agent.Agent {
	if settings.Kind == config.KindCommand {
		return command.Agent{Settings: settings}
	}
	return claude.Agent{Settings: settings}
}

// WithOptions lays a run's flags over its config.
func WithOptions(c config.Config, o record.Options) config.Config {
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
	origin, err := git.Open(s.ctx, s.run.Origin)
	if err != nil {
		return err
	}
	if _, err := workspace.CheckIdentity(s.ctx, origin); err != nil {
		return err
	}
	if s.agent, s.profile, err = s.checkAgent(s.config.Agent); err != nil {
		return err
	}
	if s.config.Review.Enabled {
		if s.reviewer, _, err = s.checkAgent(s.config.Reviewer()); err != nil {
			return fmt.Errorf("the reviewer cannot run: %w", err)
		}
	}
	if err := s.checkDelivery(origin); err != nil {
		return err
	}
	return workspace.CheckDisk(origin.CommonDir, s.Home.DataDir)
}

func (s *session) checkAgent(settings config.Agent) (agent.Agent, agent.Profile, error) {
	who := NewAgent(settings)
	if (s.config.Run.MaxCost > 0 || s.config.Run.MaxStepCost > 0) && !who.Traits().ReportsCost {
		return nil, agent.Profile{}, errors.New("this agent does not report what it costs, so a cost cap cannot be kept; remove the cap, and limit the run with --until or --steps")
	}
	profile, err := who.Check(s.ctx, s.run.Origin)
	return who, profile, err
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
			if !s.steps[i].State.Settled() {
				gates = append(gates, fmt.Sprintf("%s (from the plan, for step %d)", text.Line(command.Run, 2000), i+1))
			}
		}
	}
	row("Gates", gates...)
	row("Agent", DescribeAgent(s.config.Agent, s.profile.Version))
	if s.reviewer != nil {
		row("Review", s.reviewer.Traits().Name)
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
