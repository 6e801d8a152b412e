package doctor

import (
	"context"
	"reflect"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/run"
)

// meteredFixes say, for each kind of agent that can tell who pays, how to keep the bill down.
var meteredFixes = map[string]string{
	config.KindClaude: "to use a subscription instead, unset ANTHROPIC_API_KEY; otherwise cap the bill with --max-cost",
	config.KindCodex:  "to use a subscription instead, unset CODEX_API_KEY and run `codex login`; otherwise limit the run with --until or --steps",
}

func (e examination) agents(ctx context.Context, settings config.Config, dir string) {
	e.agent(ctx, "agent", settings.Agent, settings.Run, dir)
	if reviewer := settings.Reviewer(); settings.Review.Enabled && !reflect.DeepEqual(reviewer, settings.Agent) {
		e.agent(ctx, "reviewer", reviewer, settings.Run, dir)
	}
}

func (e examination) agent(ctx context.Context, name string, settings config.Agent, limits config.Run, dir string) {
	who := run.NewAgent(settings)
	profile, err := who.Check(ctx, dir)
	if !e.passes(name, err) {
		return
	}
	e.ok(name, run.DescribeAgent(settings, profile.Version))
	switch {
	case profile.Metered:
		e.report(Check{Name: "account", Level: Warn, Detail: "runs are paid by " + profile.Account, Fix: meteredFixes[settings.Kind]})
	case profile.Account != "":
		e.ok("account", "logged in; runs are paid by "+profile.Account)
	}
	e.passes("caps", agent.CheckCaps(who, limits))
}
