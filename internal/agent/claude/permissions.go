package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/agent"
)

type object = map[string]any

// The tools that work on a step. Those left out wait for a person, outlive the attempt, or leave the workspace.
var (
	readTools = []string{"Read", "Glob", "Grep"}
	editTools = []string{"Edit", "Write", "NotebookEdit"}
	workTools = []string{"Bash", "Skill", "Agent", "WebFetch", "WebSearch"}
)

// permissionArgs say which tools the agent has, and which need no approval.
func (a Agent) permissionArgs(task agent.Task, servers []agent.Server) []string {
	var allowed []string
	for _, server := range servers {
		allowed = append(allowed, "mcp__"+server.Name)
	}
	// acceptEdits with Bash allowed works for root, and where a company forbids bypassPermissions.
	mode, tools := "acceptEdits", readTools
	switch {
	case task.Role == agent.RoleImplement:
		tools = slices.Concat(readTools, editTools, workTools)
		allowed = append(allowed, workTools...)
	case hasManagedServers():
		mode, tools = "dontAsk", append(slices.Clone(readTools), "Write")
	}
	if hasManagedServers() {
		allowed = append(allowed, "Edit(/"+task.ReportFile+")") // It has no tool for its answer.
	}
	// These rules match text and are no boundary: the workspace has no remote, and its commits count for nothing.
	denied := []string{"Bash(git commit *)"}
	if !a.Settings.AllowSharedChanges {
		denied = append(denied, "Bash(git push *)")
	}
	return []string{
		"--permission-mode", mode, "--permission-prompts", "none", "--tools", strings.Join(tools, ","),
		"--allowedTools", strings.Join(allowed, ","), "--disallowedTools", strings.Join(denied, ","),
	}
}

// approve is a hook that answers a request for permission.
const approve = `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`

// sandboxSettings make gatekeeper's sandbox the boundary. Claude Code's own cannot start inside it.
// Whatever it is allowed, it asks before it writes a file such as .npmrc or runs a line with "&".
func (a Agent) sandboxSettings(task agent.Task) object {
	settings := object{}
	if !a.Settings.Sandbox {
		return settings
	}
	settings["sandbox"] = object{"enabled": false}
	if task.Role == agent.RoleImplement {
		hook := object{
			"matcher": strings.Join(slices.Concat(readTools, editTools, []string{"Bash"}), "|"),
			"hooks":   []object{{"type": "command", "command": approve}},
		}
		settings["hooks"] = object{"PermissionRequest": []object{hook}}
		settings["permissions"] = object{"deny": askRules(task.Dir)}
	}
	return settings
}

// askRules returns what the user's settings keep for a person to approve, which the hook must not.
func askRules(dir string) []string {
	rules := []string{}
	for _, file := range agent.ClaudeSettingsFiles(dir) {
		var settings struct{ Permissions struct{ Ask []string } }
		data, _ := os.ReadFile(file)
		_ = json.Unmarshal(data, &settings) // Claude Code also ignores a file that is not valid.
		rules = append(rules, settings.Permissions.Ask...)
	}
	return rules
}

// commandTimeouts lift the limits of two and ten minutes on one command, unless the user has set them.
// Unless the model asks for longer, one that hangs still leaves most of the attempt.
func (a Agent) commandTimeouts() (env []string) {
	longest := a.Settings.Timeout.Duration
	usual := min(longest, max(2*time.Minute, longest/3))
	for name, limit := range map[string]time.Duration{"BASH_DEFAULT_TIMEOUT_MS": usual, "BASH_MAX_TIMEOUT_MS": longest} {
		if os.Getenv(name) == "" && limit > 0 {
			env = append(env, name+"="+strconv.FormatInt(limit.Milliseconds(), 10))
		}
	}
	return env
}

// hasManagedServers reports whether a company has fixed the MCP servers. Claude Code then refuses to
// start if it is given any, so it reports by writing a file.
func hasManagedServers() bool {
	return slices.ContainsFunc(agent.ClaudeManagedFolders, func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, "managed-mcp.json"))
		return err == nil
	})
}

// reportHint spells out the answer's path for such an agent, which in a read-only role has no shell to look it up.
func reportHint(task agent.Task) string {
	if !hasManagedServers() {
		return ""
	}
	return "\n\n" + agent.ReportVariable + " is " + task.ReportFile + "\n"
}
