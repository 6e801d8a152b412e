package config

import "strings"

// Commands returns every command line that the config has run in a workspace.
func (c Config) Commands() []string {
	lines := []string{strings.Join(c.Agent.Command, " "), strings.Join(c.Review.Command, " "), c.Worktree.Setup}
	for _, gate := range c.Gates {
		lines = append(lines, gate.Run, gate.Fix)
	}
	for _, service := range c.Services {
		lines = append(lines, service.Run, service.Ready)
	}
	for _, server := range c.MCP {
		lines = append(lines, strings.Join(server.Command, " "))
	}
	return lines
}
