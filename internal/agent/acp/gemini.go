package acp

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"

	"gatekeeper/internal/agent"
)

// geminiServersOff allows the session's MCP servers only, and so none from the settings or an extension.
func geminiServersOff(_ context.Context, s *session) launch {
	names := agent.ToolServer
	for _, server := range s.servers {
		if server.Name != agent.ToolServer {
			names += "," + server.Name
		}
	}
	return launch{args: []string{"--allowed-mcp-server-names=" + names}}
}

// Gemini CLI's settings may have comments, so they are searched and not decoded.
var (
	geminiLogin   = regexp.MustCompile(`"selectedType"\s*:\s*"([^"]*)"`)
	geminiOverage = regexp.MustCompile(`"overageStrategy"\s*:\s*"always"`)
)

// geminiProfile says who pays. Gemini CLI uses the login that its settings select, whatever keys there are.
func geminiProfile(dir string) agent.Profile {
	home, _ := os.UserHomeDir()
	var settings []byte
	for _, folder := range []string{dir, cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home)} {
		data, _ := os.ReadFile(filepath.Join(folder, ".gemini", "settings.json"))
		settings = append(settings, data...)
	}
	login := geminiLogin.FindSubmatch(settings)
	if login == nil || string(login[1]) != "oauth-personal" {
		return agent.Profile{}
	}
	const account = "the Google account that Gemini CLI is logged in to"
	if geminiOverage.Match(settings) {
		return agent.Profile{Account: account + ", whose settings spend credits beyond its limits"}
	}
	return agent.Profile{Account: account, Prepaid: true}
}
