package run

import (
	"cmp"
	"fmt"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/adapters"
	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/sandbox"
	"gatekeeper/internal/text"
)

// DescribeAgent says which agent will run, and whether its shell is sandboxed.
func DescribeAgent(settings config.Agent, version string) string {
	name := strings.TrimSpace(adapters.New(settings).Traits().Name + " " + version)
	if settings.Sandbox {
		return name + "; its shell is sandboxed"
	}
	return name + "; its shell is not sandboxed"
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

// header says what a run is about to do, and with what.
func header(s policy.State, in *inputs, verb string, profile agent.Profile) record.Event {
	run, settings := &s.Run, in.config
	done := 0
	gates := DescribeGates(run.Gates)
	for _, step := range s.Steps {
		if step.State == record.StepCompleted {
			done++
		}
		for _, command := range in.step(step).Commands {
			if !step.Settled() {
				gates = append(gates, fmt.Sprintf("%s (from the plan, for step %d)", text.Line(command.Run, 2000), step.Position))
			}
		}
	}
	size := text.Count(len(s.Steps), "step")
	if done > 0 {
		size += fmt.Sprintf(", %d already done", done)
	}
	e := record.Event{
		Kind: record.EventRunStarted, Text: fmt.Sprintf("%s %s: %s (%s, %s)", verb, run.ID, run.Title, run.Plan, size),
	}
	row := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				e.Details = append(e.Details, fmt.Sprintf("%-10s%s", label, value))
				label = ""
			}
		}
	}
	row("Branch", cmp.Or(run.Branch, "none (detached HEAD); the ref "+string(in.session.line.OwnRef())+" keeps the commits"))
	row("Workspace", run.Workspace)
	row("Gates", gates...)
	row("Agent", DescribeAgent(settings.Agent, profile.Version))
	confinement, _ := sandbox.Describe(settings) // The run would not have started.
	row("Sandbox", confinement)
	if settings.Review.Enabled {
		row("Review", adapters.New(settings.Reviewer()).Traits().Name)
	}
	row("If stuck", describeAdvice(settings))
	row("Paid by", cmp.Or(profile.Account, "whichever account the agent itself uses"))
	row("Caps", describeCaps(in.session.loop.limits, run.Options))
	if run.Remote == nil {
		e.Details = append(e.Details, "The run works in that workspace. You can go on working in your own checkout.")
	}
	return e
}

func describeAdvice(settings config.Config) string {
	switch assess, replan := settings.Assess.Enabled, settings.Replan.Enabled; {
	case assess && replan:
		return "assess, and replan"
	case assess:
		return "assess"
	case replan:
		return "replan"
	}
	return ""
}

func describeCaps(limits policy.Limits, options record.Options) string {
	var caps []string
	if limits.MaxCost > 0 {
		caps = append(caps, text.Cost(&limits.MaxCost)+" in all")
	}
	if limits.MaxStepCost > 0 {
		caps = append(caps, text.Cost(&limits.MaxStepCost)+" a step")
	}
	if limits.MaxStepTokens > 0 {
		caps = append(caps, text.Tokens(limits.MaxStepTokens)+" tokens a step")
	}
	if !options.Until.IsZero() {
		caps = append(caps, "until "+text.Moment(options.Until))
	}
	return strings.Join(caps, ", ")
}
