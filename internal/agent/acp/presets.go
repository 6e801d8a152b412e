package acp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
)

// preset is what gatekeeper knows about one agent beyond the protocol.
type preset struct {
	name, program string
	// install and login are remedies.
	install, login string
	// launch may leave files in scratch, which lasts as long as the process.
	launch func(s *session, scratch string) (launch, error)
	// modelFlag says that launch chooses the model, so the session need not.
	modelFlag bool
	// serversOff returns what keeps the agent from starting the MCP servers of its own config.
	serversOff func(ctx context.Context, s *session) launch
	// profile says who pays.
	profile func(dir string) agent.Profile
	// These say how usage is learned while the agent works: see meter and opencodeAPI.
	tokensPerResponse, polled bool
	// hidesFailures says that the agent calls any command "completed", and says nothing at all of a
	// call to a tool that it does not have.
	hidesFailures bool
}

// launch is what a preset adds to its program's command line and environment.
type launch struct{ args, env []string }

var presets = map[string]preset{
	config.PresetGemini: {
		name: "Gemini CLI", program: "gemini", launch: launchGemini, modelFlag: true,
		serversOff: geminiServersOff, profile: geminiProfile, tokensPerResponse: true, hidesFailures: true,
		install: "install Gemini CLI with `npm install -g @google/gemini-cli`, or set agent.command in the config",
		login:   "start `gemini` and log in, or correct GEMINI_API_KEY",
	},
	config.PresetOpencode: {
		name: "opencode", program: "opencode", launch: launchOpencode,
		serversOff: opencodeServersOff, polled: true,
		install: "install opencode with `npm install -g opencode-ai`, or set agent.command in the config",
		login:   "log in with `opencode auth login`, or correct the provider's API key",
	},
}

// launchGemini denies tools in an administrator's policy, which outranks whatever the user's
// settings allow without asking.
func launchGemini(s *session, scratch string) (launch, error) {
	denied := `toolName = ["write_file", "replace", "run_shell_command"]`
	if !s.readOnly() {
		prefixes := `"git commit", "git push"`
		if s.settings.AllowSharedChanges {
			prefixes = `"git commit"`
		}
		denied = "toolName = \"run_shell_command\"\ncommandPrefix = [" + prefixes + "]"
	}
	// Plan mode waits for a person's approval, as a question waits for an answer.
	const rule = "[[rule]]\n%s\ndecision = \"deny\"\npriority = 900\n"
	rules := fmt.Sprintf(rule+rule, denied, `toolName = ["ask_user", "enter_plan_mode"]`)
	policy := filepath.Join(scratch, "policy.toml")
	args := []string{"--acp", "--admin-policy", policy, "--skip-trust", "--approval-mode", "default"}
	if s.settings.Model != "" {
		args = append(args, "--model", s.settings.Model)
	}
	start := launch{args: args}
	if s.settings.Sandbox {
		start.env = []string{"GEMINI_SANDBOX=false"} // Its own needs Docker, or cannot start inside gatekeeper's.
	}
	return start, os.WriteFile(policy, []byte(rules), 0o600)
}

// launchOpencode makes a read-only agent ask before it uses a tool: by default it asks for nothing.
// Of the rules that match a tool, the last wins.
func launchOpencode(s *session, _ string) (launch, error) {
	start := launch{args: []string{"acp"}}
	if s.readOnly() {
		rules := `"*":"ask","edit":"deny","bash":"deny","task":"deny"`
		for _, server := range s.servers {
			rules += fmt.Sprintf(`,%q:"allow"`, server.Name+"_*")
		}
		start.env = []string{"OPENCODE_PERMISSION={" + rules + "}"}
	}
	return start, nil
}
