package codex

import (
	"context"
	"maps"
	"slices"
	"strings"

	"gatekeeper/internal/agent"
)

// noPluginArgs turn off Codex's apps and plugins, which bring MCP servers of their own.
func noPluginArgs() []string {
	return []string{"-c", "features.apps=false", "-c", "features.plugins=false"}
}

// ownServer is an MCP server in Codex's own config.
type ownServer struct {
	Name      string
	Transport struct{ Type string }
}

func (a Agent) ownServers(ctx context.Context, task agent.Task) []ownServer {
	var own []ownServer
	args := slices.Concat(noPluginArgs(), profileArgs(a.Settings.Args), []string{"mcp", "list", "--json"})
	task.AskForServers(ctx, a.program(args...), &own)
	return own
}

// profileArgs returns the option among args that adds a file to Codex's config, if there is one.
func profileArgs(args []string) []string { return agent.Option(args, "-p", "--profile") }

// serverArgs give Codex the wanted servers and no others. It merges these settings into its config,
// so each of its own has to be turned off by name.
func serverArgs(wanted []agent.Server, own []ownServer) []string {
	tables := map[string]string{}
	remote := map[string]bool{}
	for _, server := range own {
		tables[server.Name] = "{enabled=false}"
		remote[server.Name] = server.Transport.Type != "stdio"
	}
	for _, server := range wanted {
		// Codex refuses to start if one name has both a URL and a command.
		for remote[server.Name] {
			server.Name += "-local"
		}
		tables[server.Name] = serverTable(server)
	}
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		entries = append(entries, quote(name)+"="+tables[name])
	}
	return append(noPluginArgs(), "-c", "mcp_servers={"+strings.Join(entries, ",")+"}")
}
