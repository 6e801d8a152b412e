package doctor

import (
	"context"
	"reflect"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/adapters"
	"gatekeeper/internal/config"
	"gatekeeper/internal/run"
)

// meteredFixes say, for each kind of agent that can tell who pays, how to keep the bill down.
var meteredFixes = map[string]string{
	config.KindClaude: "to use a subscription instead, run `claude auth login`, and leave agent.billing unset; otherwise cap the bill with --max-cost",
	config.KindCodex:  "to use a subscription instead, run `codex login`, and leave agent.billing unset; otherwise cap each step with --max-step-tokens",
}

func (e examination) agents(ctx context.Context, settings config.Config, dir string) {
	e.agent(ctx, "agent", settings.Agent, settings.Run, dir)
	if reviewer := settings.Reviewer(); settings.Review.Enabled && !reflect.DeepEqual(reviewer, settings.Agent) {
		e.agent(ctx, "reviewer", reviewer, settings.Run, dir)
	}
}

func (e examination) agent(ctx context.Context, name string, settings config.Agent, limits config.Run, dir string) {
	who := adapters.New(settings)
	profile, err := who.Check(ctx, dir)
	if !e.passes(name, err) {
		return
	}
	if native := settings.Kind == config.KindClaude ||
		settings.Kind == config.KindCodex; native && len(settings.Command) > 0 && profile.Version == "" {
		e.report(Check{Name: name, Level: Warn, Detail: settings.Command[0] + " is run as " + who.Traits().Name + ", but does not answer --version as that does",
			Fix: `if it is a program of your own, add kind = "command" beside its command in the config`})
		return
	}
	e.ok(name, run.DescribeAgent(settings, profile.Version))
	switch {
	case profile.Metered:
		e.report(Check{
			Name: "account", Level: Warn, Detail: "runs are paid by " + profile.Account, Fix: meteredFixes[settings.Kind],
		})
	case profile.Account != "":
		e.ok("account", "logged in; runs are paid by "+profile.Account)
	}
	e.passes("caps", agent.CheckCaps(who, limits))
}
