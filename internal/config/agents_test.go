package config

import (
	"fmt"
	"strings"
	"testing"
)

func describeAgent(a Agent) string {
	return fmt.Sprint(a.Kind, "/", a.Preset, "/", a.Model, a.Command, a.Timeout)
}

func TestAnAgentNamedByOneWordKeepsOnlyTheSettingsWrittenForIt(t *testing.T) {
	c, err := Parse(Source{Text: "[agent]\nmodel = 'opus'\ncommand = ['npx', 'claude']\ntimeout = '2h'\n[review]\npreset = 'gemini'\nmodel = 'pro'\n"})
	if err != nil {
		t.Fatal(err)
	}
	for word, want := range map[string]string{
		"Claude": "claude//opus[npx claude] 2h0m0s", "codex": "codex//[] 2h0m0s",
		"gemini": "acp/gemini/pro[] 2h0m0s", "opencode": "acp/opencode/[] 2h0m0s",
	} {
		if got, err := c.AgentNamed(word); err != nil || describeAgent(got) != want {
			t.Errorf("%s: got %s, %v", word, describeAgent(got), err)
		}
	}
	for _, word := range []string{"robot", "acp", "command", ""} {
		if _, err := c.AgentNamed(word); err == nil ||
			!strings.Contains(err.Error(), `use "claude", "codex", "gemini" or "opencode"`) {
			t.Errorf("%q: got %v", word, err)
		}
	}
}

func TestAPresetFromTheUsersConfigYieldsToTheProjects(t *testing.T) {
	user := Source{Text: "[agent]\nkind = 'acp'\npreset = 'gemini'\nmodel = 'pro'\n"}
	for project, want := range map[string]string{
		"kind = 'acp'":                      "acp/gemini/pro[]",
		"command = ['npx', 'gemini']":       "acp/gemini/pro[npx gemini]",
		"preset = 'opencode'":               "acp/opencode/[]",
		"kind = 'codex'":                    "codex//[]",
		"kind = 'acp'\ncommand = ['goose']": "acp//[goose]",
	} {
		if c, err := Parse(user, Source{Text: "[agent]\n" + project}); err != nil ||
			!strings.HasPrefix(describeAgent(c.Agent), want) {
			t.Errorf("%q: got %s, %v", project, describeAgent(c.Agent), err)
		}
	}
}

func TestAMisnamedAgentIsExplained(t *testing.T) {
	for source, want := range map[string]string{
		"[agent]\nkind = 'gemini'":                   `write kind = "acp" and preset = "gemini"`,
		"[agent]\nkind = 'acp'":                      `set preset to "gemini" or "opencode"`,
		"[review]\npreset = 'goose'":                 `review.preset is "goose"`,
		"[agent]\nkind = 'codex'\npreset = 'gemini'": "remove the preset",
	} {
		if _, err := Parse(Source{Text: source}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func TestAnotherAgentTakesOverTheReviewOnlyIfThatHasNoSettings(t *testing.T) {
	for review, want := range map[string]string{"enabled = true": "codex//[]", "model = 'opus'": "claude//opus[npx claude]", "preset = 'gemini'": "acp/gemini/[]"} {
		c, err := Parse(Source{Text: "[agent]\nmodel = 'haiku'\ncommand = ['npx', 'claude']\n[review]\n" + review})
		if err != nil {
			t.Fatal(err)
		}
		c = c.WithAgent("codex").WithAgent("codex")
		if worker, reviewer := describeAgent(c.Agent), describeAgent(c.Reviewer()); worker != "codex//[] 1h0m0s" ||
			reviewer != want+" 1h0m0s" {
			t.Errorf("with %s, the agent is %s and the reviewer %s", review, worker, reviewer)
		}
	}
}
