package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// Context is the [context] table. Sizes are in tokens.
type Context struct {
	// Enabled says whether briefs and tools draw on the index.
	Enabled       bool     `toml:"enabled"`
	Budget        int      `toml:"budget"`
	MapTokens     int      `toml:"map_tokens"`
	DocsTokens    int      `toml:"docs_tokens"`
	RelatedFiles  int      `toml:"related_files"`
	Memories      int      `toml:"memories"`
	RequestTokens int      `toml:"request_tokens"`
	Wait          Duration `toml:"wait"`
}

var defaultContext = Context{
	Enabled: true, Budget: 150_000, MapTokens: 2000, DocsTokens: 3000, RelatedFiles: 10, Memories: 5, RequestTokens: 50_000, Wait: Duration{30 * time.Second},
}

func (c Context) validate() error {
	if c.Budget < 1000 {
		return fmt.Errorf("context.budget is %d; give at least 1000 tokens", c.Budget)
	}
	if min(c.MapTokens, c.DocsTokens, c.RelatedFiles, c.Memories, c.RequestTokens) < 0 {
		return errors.New("no number under [context] can be negative; 0 leaves that part out")
	}
	return nil
}

// MCPServer is one [[mcp]] table: a further server for the agent that works on a step.
type MCPServer struct {
	Name    string   `toml:"name"`
	Command []string `toml:"command"`
	// Env has entries of the form NAME=value.
	Env []string `toml:"env"`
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
			return fmt.Errorf(`the MCP server %q has no command; add one, such as command = ["npx", "-y", "my-server"]`, server.Name)
		case slices.ContainsFunc(server.Env, func(entry string) bool { return !envEntry.MatchString(entry) }):
			return fmt.Errorf(`the MCP server %q has an env entry that is neither "NAME=value" nor "NAME"`, server.Name)
		}
		names = append(names, server.Name)
	}
	return nil
}
