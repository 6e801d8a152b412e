package run

import (
	"testing"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/adapters"
	"gatekeeper/internal/config"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

func TestAStepHasDefaultCapsOnlyWhereUsageMayBeBilled(t *testing.T) {
	const cost, tokens = config.DefaultStepCost, config.DefaultStepTokens
	for name, c := range map[string]struct {
		config  string
		flags   record.Options
		prepaid bool
		cost    float64
		tokens  int64
	}{
		"Claude Code on a key":    {cost: cost},
		"a subscription":          {prepaid: true},
		"a subscription, capped":  {config: "run.max_step_cost = 3", prepaid: true, cost: 3},
		"Codex on a key":          {config: "agent.kind = 'codex'", tokens: tokens},
		"Gemini CLI":              {config: "agent.preset = 'gemini'", tokens: tokens},
		"opencode":                {config: "agent.preset = 'opencode'", cost: cost, tokens: tokens},
		"a command":               {config: "agent = {kind = 'command', command = ['x']}"},
		"a cap for the whole run": {config: "run.max_cost = 100", cost: cost},
		"lifted in the config":    {config: "run.max_step_cost = 0"},
		"lifted by a flag":        {config: "run.max_step_cost = 3", flags: record.Options{MaxStepCost: record.NoCap}},
		"raised by a flag":        {config: "agent.kind = 'codex'", flags: record.Options{MaxStepTokens: 5e7}, tokens: 5e7},
	} {
		settings, err := config.Parse(config.Source{Text: c.config})
		if err != nil {
			t.Fatal(err)
		}
		var found accounts
		var got policy.Limits
		found.add(adapters.New(settings.Agent).Traits(), agent.Profile{Prepaid: c.prepaid})
		found.capSteps(&got, WithOptions(settings, c.flags).Run)
		if got.MaxStepCost != c.cost || got.MaxStepTokens != c.tokens {
			t.Errorf("%s: got $%v and %d tokens", name, got.MaxStepCost, got.MaxStepTokens)
		}
	}
}
