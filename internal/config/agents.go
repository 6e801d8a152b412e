package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The kinds of agent. An ACP agent is any program that speaks the Agent Client Protocol.
const (
	KindClaude  = "claude"
	KindCommand = "command"
	KindCodex   = "codex"
	KindACP     = "acp"
)

// The presets are the ACP agents that gatekeeper knows how to start.
const (
	PresetGemini   = "gemini"
	PresetOpencode = "opencode"
)

var (
	kinds   = []string{KindClaude, KindCodex, KindACP, KindCommand}
	presets = []string{PresetGemini, PresetOpencode}
)

// AgentNames are the words that name an agent with no other setting.
func AgentNames() []string { return append([]string{KindClaude, KindCodex}, presets...) }

// AgentNamed returns the settings of the agent that one word names. If [agent] or [review] already
// describes it, their command, model and arguments apply. Timeouts and the sandbox always do.
func (c Config) AgentNamed(word string) (Agent, error) {
	name := strings.ToLower(strings.TrimSpace(word))
	for _, configured := range []Agent{c.Agent, c.Reviewer()} {
		if configured.name() == name {
			return configured, nil
		}
	}
	a := c.Agent
	switch {
	case slices.Contains(presets, name):
		a.become(KindACP, name, nil)
	case slices.Contains(AgentNames(), name):
		a.become(name, "", nil)
	default:
		return Agent{}, fmt.Errorf("there is no agent named %q; use %s", word, oneOf(AgentNames()))
	}
	return a, nil
}

// WithAgent puts the agent that one of AgentNames names in the place of [agent]. A reviewer that
// has settings of its own stays who it was, since they were written for that agent.
func (c Config) WithAgent(name string) Config {
	named, err := c.AgentNamed(name)
	if err != nil || named.name() == c.Agent.name() {
		return c
	}
	if r := &c.Review; r.Kind+r.Preset+r.Model != "" || r.Command != nil || r.Args != nil {
		was := c.Reviewer()
		r.Kind, r.Preset, r.Command, r.Model, r.Args = was.Kind, was.Preset, was.Command, was.Model, was.Args
	}
	c.Agent = named
	return c
}

func (a Agent) name() string {
	if a.Preset != "" {
		return a.Preset
	}
	return a.Kind
}

// become applies the kind and preset of a later table, and drops the settings that were written
// for another agent. A table that gives a kind and a whole command has no preset unless it names one.
func (a *Agent) become(kind, preset string, command []string) {
	switch {
	case kind == "" && preset == "", kind == a.Kind && preset == "" && command == nil:
		return
	case kind == "":
		kind = KindACP
	}
	if kind != a.Kind || preset != a.Preset {
		a.Kind, a.Preset, a.Command, a.Model, a.Models, a.Args = kind, preset, nil, "", nil, nil
	}
}

func (a Agent) checkKind(table string) error {
	switch {
	case slices.Contains(presets, a.Kind):
		return fmt.Errorf("%s.kind is %q, which is a preset; write kind = %q and preset = %[2]q", table, a.Kind, KindACP)
	case !slices.Contains(kinds, a.Kind):
		return fmt.Errorf("%s.kind is %q, which this version cannot run; use %s", table, a.Kind, oneOf(kinds))
	case a.Preset != "" && !slices.Contains(presets, a.Preset):
		return fmt.Errorf("%s.preset is %q, which this version does not know; use %s, or give the agent's whole command line as %[1]s.command", table, a.Preset, oneOf(presets))
	case a.Preset != "" && a.Kind != KindACP:
		return fmt.Errorf("%s.preset is set, but %[1]s.kind is %q; remove the preset, or write kind = %q",
			table, a.Kind, KindACP)
	}
	return nil
}

func (a Agent) checkProgram(table string) error {
	switch {
	case len(a.Command) > 0:
	case a.Kind == KindCommand:
		return fmt.Errorf(`%s.kind is "command", but %[1]s.command is not set; add command = ["./my-agent"] under [%[1]s] in %s`, table, ProjectFile)
	case a.Kind == KindACP && a.Preset == "":
		return fmt.Errorf(`%s.kind is "acp", but no agent is named; under [%[1]s] in %s, set preset to %s, or add command = ["my-agent", "--acp"]`, table, ProjectFile, oneOf(presets))
	}
	return nil
}

func oneOf(words []string) string {
	last := len(words) - 1
	return fmt.Sprintf(`"%s" or %q`, strings.Join(words[:last], `", "`), words[last])
}

// Agent is the [agent] table.
type Agent struct {
	// "claude", "codex", "acp" or "command". Changing it or the preset drops the command, model and args
	// of your own config.
	Kind   string `toml:"kind"`
	Preset string `toml:"preset"` // "gemini" or "opencode". It implies the kind "acp".
	// The program and its arguments. For Claude Code, Codex and a preset, it replaces the program's name.
	Command []string `toml:"command"`
	Model   string   `toml:"model"` // The model, if not the agent's own choice.
	// Models from weakest to strongest, for a struggling step. See running.md#when-a-step-is-stuck.
	Models []string `toml:"models"`
	Args   []string `toml:"args"` // Extra arguments.
	// "subscription" uses one before a key, and waits at its limits. "overage" pays to go past them, and
	// "key" uses the key. See agents.md#who-pays.
	Billing     string   `toml:"billing"`
	Timeout     Duration `toml:"timeout"`      // For one attempt.
	IdleTimeout Duration `toml:"idle_timeout"` // With no output at all.
	// Confines agents, gates and hooks. See security.md#the-sandbox.
	Sandbox            bool `toml:"sandbox"`
	AllowSharedChanges bool `toml:"allow_shared_changes"` // Lets a step push and deploy, with your credentials.
}

// Review is the [review] table.
type Review struct {
	Enabled bool     `toml:"enabled"` // Has each step reviewed.
	Rounds  int      `toml:"rounds"`  // Blocking reviews before the run pauses.
	Kind    string   `toml:"kind"`    // As agent.kind.
	Preset  string   `toml:"preset"`  // As agent.preset.
	Command []string `toml:"command"` // As agent.command.
	Model   string   `toml:"model"`   // As agent.model.
	Args    []string `toml:"args"`    // As agent.args.
}

// Reviewer returns the settings of the agent that reviews: the [agent]'s, but for what [review] sets.
func (c Config) Reviewer() Agent {
	a := c.Agent
	a.become(c.Review.Kind, c.Review.Preset, c.Review.Command)
	a.Model = cmp.Or(c.Review.Model, a.Model)
	if c.Review.Command != nil {
		a.Command, a.Args = c.Review.Command, nil
	}
	if c.Review.Args != nil {
		a.Args = c.Review.Args
	}
	return a
}
