package config

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestTheProjectsConfigLiesOverTheUsers(t *testing.T) {
	user := Source{Text: "[agent]\nmodel = 'opus'\ntimeout = '2h'\n[run]\nattempts = 5\n[[gate]]\nrun = 'a'\ndir = 'x'\n[[gate]]\nrun = 'b'\n"}
	got, err := Parse(user, Source{Text: "[run]\nattempts = 1\nmax_cost = 5\n[[gate]]\nrun = 'c'\n"})
	want := Defaults()
	want.Agent.Model, want.Agent.Timeout, want.Run.Attempts, want.Run.MaxCost = "opus", Duration{2 * time.Hour}, 1, 5
	want.Gates = []Gate{{Name: "c", Run: "c"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnotherKindOfAgentDropsTheFirstsArguments(t *testing.T) {
	got, err := Parse(Source{Text: "[agent]\nargs = ['--effort', 'high']\nmodel = 'opus'\n"},
		Source{Text: "[agent]\nkind = 'command'\ncommand = ['x']\n"})
	if err != nil || got.Agent.Args != nil || got.Agent.Model != "" {
		t.Errorf("got %+v, %v", got.Agent, err)
	}
}

func TestErrorsNameTheCauseAndTheRemedy(t *testing.T) {
	for source, want := range map[string]string{
		"[agent]\nmodl = 'x'":                        `unknown key "agent.modl"; did you mean "agent.model"?`,
		"[agent]\nidle-timeout = '1m'":               `did you mean "agent.idle_timeout"?`,
		"attempts = 2":                               `did you mean "run.attempts"?`,
		"preset = true":                              `did you mean "agent.preset"?`,
		"[[gates]]\nrun = 'x'":                       `did you mean "gate"?`,
		"[[gate]]\ncommand = 'x'":                    `did you mean "gate.run"?`,
		"[run]\nfrobnicate = 1":                      "the keys here are run.attempts, run.max_cost",
		"[gate]\nrun = 'x'":                          "gate must be written as [[gate]]",
		"[agent]\ncommand = 'claude'":                "line 2: agent.command must be a list",
		"[run]\nattempts = '3'":                      "run.attempts must be a whole number",
		"[agent]\ntimeout = 60":                      `"60" is not a length of time`,
		"[agent]\ntimeout = '-1m'":                   "is not a length of time",
		"[run]\nattempts = 0":                        "at least 1",
		"[run]\nmax_step_tokens = '20M'":             "must be a whole number",
		"[run]\nmax_step_tokens = -1":                "cannot be negative",
		"[agent]\nbilling = 'free'":                  `use "subscription", "overage" or "key"`,
		"[run]\nmax_cost = nan":                      "cannot be negative",
		"[agent]\nkind = 'robot'":                    `use "claude", "codex", "acp" or "command"`,
		"[agent]\nkind = 'command'":                  "agent.command is not set",
		"[[gate]]\nname = 'x'":                       "has no command",
		"[[gate]]\nrun = 'x'\n[[gate]]\nrun = 'x'":   `two gates are named "x"`,
		"[[gate]]\nrun = 'x'\ndir = '../elsewhere'":  "outside the checkout",
		"[worktree]\ncopy = ['/etc/something.conf']": "outside the checkout",
		"[agent\n": "config.toml: line ",
	} {
		if _, err := Parse(Source{Path: "config.toml", Text: source}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}
