package agent

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gatekeeper/internal/config"
)

func TestAnAgentNeedsItsOwnLoginAndNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		settings   config.Agent
		file, text string
		gets, not  string
	}{
		"claude":     {settings: config.Agent{Kind: config.KindClaude}, gets: "ANTHROPIC_API_KEY", not: "AWS_*"},
		"on Bedrock": {config.Agent{Kind: config.KindClaude}, ".claude/settings.json", `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}`, "AWS_*", "OPENAI_API_KEY"},
		"not on it":  {config.Agent{Kind: config.KindClaude}, ".claude/settings.json", `{"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}}`, "CLAUDE_CODE_*", "AWS_*"},
		"codex":      {config.Agent{Kind: config.KindCodex}, ".codex/config.toml", `env_key = "OUR_KEY"`, "OUR_KEY", "ANTHROPIC_API_KEY"},
		"gemini":     {config.Agent{Preset: config.PresetGemini}, ".gemini/settings.json", `"vertex-ai"`, "GOOGLE_APPLICATION_CREDENTIALS", "AWS_*"},
		"opencode": {
			config.Agent{Preset: config.PresetOpencode}, ".config/opencode/opencode.json",
			`{"apiKey": "{env:OUR_KEY}", "Authorization": "{env:GITHUB_TOKEN}"}`, "OUR_KEY", "GITHUB_TOKEN",
		},
		"a command": {settings: config.Agent{Kind: config.KindCommand}, gets: "OPENROUTER_API_KEY", not: "AWS_*"},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_USE_BEDROCK", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
				t.Setenv(variable, "")
			}
			if c.file != "" {
				_ = os.MkdirAll(filepath.Dir(filepath.Join(home, c.file)), 0o755)
				_ = os.WriteFile(filepath.Join(home, c.file), []byte(c.text), 0o644)
			}
			if got := loginNeeds(c.settings, t.TempDir()).Env; !slices.Contains(got, c.gets) || slices.Contains(got, c.not) {
				t.Errorf("got %q", got)
			}
		})
	}
}
