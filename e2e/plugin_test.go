package e2e

import (
	"bufio"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/e2e/model"
)

const (
	checkpointFile = "docs/plans/.checkpoint.json"
	authPlan       = "# Auth\n\n### Task 1: User model\nMODEL-BODY\n\n### Task 2: Login\nLOGIN-BODY\n"
)

// pluginUser has installed the plugin from this repository into a home of their own.
type pluginUser struct {
	*project
	server *model.Server
}

func newPluginUser(t *testing.T, files map[string]string) pluginUser {
	p, server := newClaudeProject(t, files)
	u := pluginUser{p, server}
	u.claude("plugin", "marketplace", "add", u.repository())
	u.claude("plugin", "install", "gatekeeper@gatekeeper")
	return u
}

func (u pluginUser) repository() string {
	dir, err := filepath.Abs("..")
	if err != nil {
		u.Fatal(err)
	}
	return dir
}

func (u pluginUser) claude(args ...string) {
	u.Helper()
	if out, err := u.command("claude", args...).CombinedOutput(); err != nil {
		u.Fatalf("claude %q: %v\n%s", args, err, out)
	}
}

func (u pluginUser) lastRequest() model.Request {
	sessions := u.server.Sessions()
	last := sessions[len(sessions)-1]
	return last[len(last)-1]
}

// types runs a slash command in a new context, and returns what the model was told.
func (u pluginUser) types(line string, turns ...model.Turn) string {
	u.Helper()
	u.server.Script("gatekeeper has answered", turns...)
	u.claude("-p", line)
	return u.lastRequest().Prompt
}

func TestPluginIsValid(t *testing.T) {
	p, _ := newClaudeProject(t, nil)
	u := pluginUser{project: p}
	u.claude("plugin", "validate", "--strict", u.repository())
	u.claude("plugin", "validate", "--strict", filepath.Join(u.repository(), "plugin"))
}

func TestPluginSavesAndResumesInTheSavedMode(t *testing.T) {
	u := newPluginUser(t, map[string]string{"docs/plans/user's auth.md": authPlan})
	u.matches(u.types("/resume-plan"), "failed: there is no checkpoint")
	u.matches(u.types("/checkpoint-plan", model.Bash(`gatekeeper checkpoint --completed 1 --mode subagent-driven --notes "MY-NOTE"`)),
		"Checkpoint saved", "Phase: design")
	u.matches(u.types("/resume-plan"), "^Execution mode: subagent-driven", "1/2 tasks", "MY-NOTE", "LOGIN-BODY",
		"`subagent-driven` . Use the `subagent-driven-development`")
	u.matches(u.types("/checkpoint-plan docs/plans/user's auth.md --mode executing-plans"), "overwrote",
		"Phase: execution")
	u.matches(u.types("/resume-plan"), "^Execution mode: executing-plans")
	u.matches(u.types("/list-plan"), `auth.md +Auth +2 steps, 1/2 complete`)
	u.matches(u.types("/list-plan user's auth"), `2\. +Login +pending`)
}

func TestPluginSwitchesPhases(t *testing.T) {
	u := newPluginUser(t, map[string]string{"docs/plans/auth.md": authPlan})
	u.matches(u.types("/start-phase Phase 4 - User's page (v2); echo $HOME"), `Started Phase 4 - User's page \(v2\); echo \$HOME`)
	u.exits(0, "checkpoint", "--completed", "1")
	u.matches(u.types(`/start-phase "Phase 5 - Fix"`, model.Bash(`gatekeeper phase start "Phase 5 - Fix" --suspend`)),
		"failed: the phase .* is active")
	u.matches(u.types("/end-phase"), "Ended Phase 5 - Fix", "suspended +Phase 4.*50%")
	u.matches(u.types("/start-phase --resume phase4"), "Resumed Phase 4", "checkpoint-phase4.json is now "+checkpointFile)
}

func TestPluginRunsAPlan(t *testing.T) {
	u := newPluginUser(t, map[string]string{
		"docs/plans/auth.md": authPlan, configFile: commandAgent("touch step$GATEKEEPER_STEP.txt") + noWrongGate,
	})
	u.matches(u.types("/run-plan auth --steps 1", model.Bash("gatekeeper run auth --steps 1"),
		model.Bash("gatekeeper summary")), "unit: ! grep", "dry run")
	u.matches(u.sh("git log --format=%s"), `\AUser model\nStart\n\z`)
	if body := u.lastRequest().Body; strings.Contains(body, `"is_error":true`) {
		t.Errorf("a command was refused or failed:\n%s", body)
	}
}

// converses sends lines to one process, each once the one before is answered.
func (u pluginUser) converses(lines ...string) {
	u.Helper()
	cmd := u.command("claude", "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		u.Fatal(err)
	}
	events := json.NewDecoder(bufio.NewReader(out))
	for _, line := range lines {
		_ = json.NewEncoder(in).Encode(map[string]any{
			"type": "user", "message": map[string]string{"role": "user", "content": line},
		})
		for event := (struct{ Type string }{}); event.Type != "result"; {
			if err := events.Decode(&event); err != nil {
				u.Fatalf("no answer to %q: %v", line, err)
			}
		}
	}
	_ = in.Close()
	if err := cmd.Wait(); err != nil {
		u.Fatal(err)
	}
}

func TestPluginRestoresTheCheckpointAfterClear(t *testing.T) {
	u := newPluginUser(t, map[string]string{"docs/plans/auth.md": authPlan})
	u.server.Script("NOTHING-SAVED")
	u.converses("/clear", "NOTHING-SAVED")
	if body := u.lastRequest().Body; strings.Contains(body, "The context was cleared") {
		t.Errorf("the hook spoke with no checkpoint:\n%s", body)
	}

	u.exits(0, "checkpoint", "--completed", "1", "--notes", "MY-NOTE"+strings.Repeat(" and more", 2000))
	u.server.Script("OLD-CONTEXT")
	u.server.Script("NEW-CONTEXT")
	u.converses("OLD-CONTEXT", "/clear", "NEW-CONTEXT")
	before, after := u.server.Sessions()[1][0].Body, u.lastRequest().Body
	u.matches(after, "The context was cleared", "1/2 tasks", "MY-NOTE", "for the rest", "LOGIN-BODY")
	if strings.Contains(before, "MY-NOTE") || strings.Contains(after, "OLD-CONTEXT") {
		t.Error("the checkpoint came before /clear, or the old context after it")
	}
}
