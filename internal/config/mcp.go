package config

import (
	"fmt"
	"regexp"
	"slices"
)

// MCPServer is one [[mcp]] table: a further server for the agent that works on a step.
type MCPServer struct {
	Name    string   `toml:"name"`    // Letters, digits and hyphens.
	Command []string `toml:"command"` // Its program and arguments.
	Env     []string `toml:"env"`     // "NAME=value", or "NAME" to pass one on. An agent may show the value on its command line.
}

var (
	serverName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	envEntry   = regexp.MustCompile(`^\w+(?:=|$)`)
)

func validateServers(servers []MCPServer) error {
	names := []string{"gatekeeper"}
	for i, server := range servers {
		switch {
		case !serverName.MatchString(server.Name):
			return fmt.Errorf(`[[mcp]] number %d needs a name of letters, digits and hyphens, such as name = "docs"`, i+1)
		case slices.Contains(names, server.Name):
			return fmt.Errorf("the MCP server name %q is taken; give each its own", server.Name)
		case len(server.Command) == 0 || server.Command[0] == "":
			return fmt.Errorf(`the MCP server %q has no command; add one, such as command = ["npx", "-y", "my-server"]`,
				server.Name)
		case slices.ContainsFunc(server.Env, func(entry string) bool { return !envEntry.MatchString(entry) }):
			return fmt.Errorf(`the MCP server %q has an env entry that is neither "NAME=value" nor "NAME"`, server.Name)
		}
		names = append(names, server.Name)
	}
	return nil
}
