package agent

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
)

// loginNeeds returns an agent's own state and credentials. A login is shared and never copied,
// since refreshing it voids the old one.
func loginNeeds(settings config.Agent, dir string) proc.Needs {
	commandLine := strings.Join(slices.Concat([]string{settings.Model}, settings.Command, settings.Args), "\n")
	switch cmp.Or(settings.Preset, settings.Kind) {
	case config.KindClaude:
		return claudeLogin(dir)
	case config.KindCodex:
		return codexLogin(commandLine)
	case config.PresetGemini:
		return geminiLogin()
	case config.PresetOpencode:
		return opencodeLogin(commandLine, dir)
	}
	// Any other program may be a wrapper of one of those. No folder is made for it.
	needs := otherLogins.With(claudeLogin(dir)).With(codexLogin(commandLine))
	needs = needs.With(geminiLogin()).With(opencodeLogin(commandLine, dir))
	needs.Write, needs.Folders = append(needs.Write, needs.Folders...), nil
	return needs
}

// modelKeys are the keys of services that only run models.
var modelKeys = []string{
	"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_API_KEY", "GEMINI_API_KEY",
	"GOOGLE_GENERATIVE_AI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "OPENROUTER_API_KEY", "AI_GATEWAY_API_KEY",
	"MISTRAL_API_KEY", "DEEPSEEK_API_KEY", "XAI_API_KEY", "GROQ_API_KEY", "CEREBRAS_API_KEY", "TOGETHER_API_KEY",
	"FIREWORKS_API_KEY", "MOONSHOT_API_KEY", "DASHSCOPE_API_KEY", "ZHIPU_API_KEY", "MINIMAX_API_KEY", "OLLAMA_API_KEY",
}

var (
	otherLogins = proc.Needs{
		Write: []string{
			"~/.aider", "~/.cline", "~/.copilot", "~/.cursor", "~/.qwen", "$XDG_CONFIG_HOME/cursor",
			"$XDG_CONFIG_HOME/goose", "$XDG_DATA_HOME/goose", "$XDG_STATE_HOME/goose", "$XDG_DATA_HOME/amp",
		},
		Env: []string{"AIDER_*", "AMP_API_KEY", "COPILOT_GITHUB_TOKEN", "CURSOR_API_KEY"},
	}
	// Where a cloud runs the model, the cloud's credentials are the agent's login.
	awsLogin = proc.Needs{
		Read:  []string{"~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE"},
		Write: []string{"~/.aws/sso/cache", "~/.aws/cli/cache"},
		Env:   []string{"AWS_*"},
	}
	googleLogin = proc.Needs{
		Read: []string{"~/.config/gcloud/application_default_credentials.json", "$GOOGLE_APPLICATION_CREDENTIALS"},
		Env:  []string{"GOOGLE_APPLICATION_CREDENTIALS"},
	}
	azureLogin = proc.Needs{Write: []string{"~/.azure"}, Env: []string{"AZURE_*"}}
)

// claudeLogin leaves ~/.claude.json read-only. Claude Code does without saving it, and could save it
// only in place and without its lock, which would race with the user's own sessions.
func claudeLogin(dir string) proc.Needs {
	needs := proc.Needs{
		Folders: []string{"$CLAUDE_CONFIG_DIR"},
		Write:   []string{"~/Library/Keychains", "~/Library/Caches/claude-cli-nodejs"},
		Env: []string{
			"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_FOUNDRY_*", "CLAUDE_CODE_*",
		},
	}
	settings := readAll(ClaudeSettingsFiles(dir)...)
	for name, cloud := range map[string]proc.Needs{
		"CLAUDE_CODE_USE_BEDROCK": awsLogin, "CLAUDE_CODE_USE_VERTEX": googleLogin, "CLAUDE_CODE_USE_FOUNDRY": azureLogin,
	} {
		if isOn(name, settings) {
			needs = needs.With(cloud)
		}
	}
	return needs
}

// ClaudeManagedFolders are where a company puts its settings for Claude Code, on Linux and on macOS.
var ClaudeManagedFolders = []string{"/etc/claude-code", "/Library/Application Support/ClaudeCode"}

// ClaudeSettingsFiles returns the files that Claude Code takes its settings from when it works in dir.
func ClaudeSettingsFiles(dir string) []string {
	files := []string{
		filepath.Join(folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"),
		filepath.Join(dir, ".claude", "settings.json"),
		filepath.Join(dir, ".claude", "settings.local.json"),
	}
	for _, managed := range ClaudeManagedFolders {
		parts, _ := filepath.Glob(filepath.Join(managed, "managed-settings.d", "*.json"))
		files = slices.Concat(files, []string{filepath.Join(managed, "managed-settings.json")}, parts)
	}
	return files
}

var (
	codexKey    = regexp.MustCompile(`\benv_key\s*=\s*["']?(\w+)`)
	opencodeKey = regexp.MustCompile(`"apiKey"\s*:\s*"\{env:(\w+)\}`)
)

func codexLogin(commandLine string) proc.Needs {
	files, _ := filepath.Glob(filepath.Join(folder("CODEX_HOME", ".codex"), "*config.toml"))
	settings := commandLine + readAll(append(files, "/etc/codex/config.toml")...)
	needs := proc.Needs{
		Folders: []string{"$CODEX_HOME"}, Env: append(captured(codexKey, settings), "CODEX_*", "OPENAI_API_KEY"),
	}
	if strings.Contains(settings, "amazon-bedrock") {
		return needs.With(awsLogin)
	}
	return needs
}

func geminiLogin() proc.Needs {
	state := filepath.Join(folder("GEMINI_CLI_HOME", ""), ".gemini")
	needs := proc.Needs{Folders: []string{state}, Env: []string{"GEMINI_*", "GOOGLE_API_KEY"}}
	settings := readAll(filepath.Join(state, "settings.json"))
	if isOn("GOOGLE_GENAI_USE_VERTEXAI", settings) || strings.Contains(settings, `"vertex-ai"`) {
		return needs.With(googleLogin)
	}
	return needs
}

func opencodeLogin(commandLine, dir string) proc.Needs {
	files := []string{os.Getenv("OPENCODE_CONFIG")}
	for _, place := range []string{filepath.Join(folder("XDG_CONFIG_HOME", ".config"), "opencode"), dir} {
		files = append(files, filepath.Join(place, "opencode.json"), filepath.Join(place, "opencode.jsonc"))
	}
	settings := commandLine + os.Getenv("OPENCODE_CONFIG_CONTENT") + readAll(files...)
	needs := proc.Needs{
		Folders: []string{"$XDG_CONFIG_HOME/opencode", "$XDG_DATA_HOME/opencode", "$XDG_STATE_HOME/opencode"},
		Write:   []string{"~/.opencode"},
		Env:     slices.Concat(modelKeys, captured(opencodeKey, settings), []string{"OPENCODE_*"}),
	}
	for provider, cloud := range map[string]proc.Needs{"amazon-bedrock": awsLogin, "google-vertex": googleLogin} {
		if strings.Contains(settings, provider) {
			needs = needs.With(cloud)
		}
	}
	return needs
}

// folder returns the folder that a variable names, or else one in the home folder.
func folder(variable, inHome string) string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv(variable), filepath.Join(home, inHome))
}

// isOn reports whether a switch is set in the environment, or in the text of JSON settings.
func isOn(variable, settings string) bool {
	value := strings.ToLower(os.Getenv(variable))
	return value == "1" || value == "true" || regexp.MustCompile(`"`+variable+`"\s*:\s*"?(1|true)`).MatchString(settings)
}

func readAll(files ...string) string {
	var all strings.Builder
	for _, file := range files {
		data, _ := os.ReadFile(file)
		all.WriteString("\n")
		all.Write(data)
	}
	return all.String()
}

func captured(pattern *regexp.Regexp, text string) (names []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}
