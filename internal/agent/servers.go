package agent

import (
	"cmp"
	"fmt"
	"os"
)

// ToolServer is the name of the MCP server that has gatekeeper's own tools.
const ToolServer = "gatekeeper"

// Server is an MCP server that an agent starts, and talks to on standard input and output.
type Server struct {
	Name    string
	Command string
	Args    []string
	Env     map[string]string
}

// Servers returns the MCP servers that an adapter gives its agent. Their tools need no approval.
// Some agents start a server with an empty environment, so each has all that it needs in Env.
func (t Task) Servers() ([]Server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find gatekeeper's own program: %w", err)
	}
	own := Server{Name: ToolServer, Command: self, Args: []string{"mcp"}, Env: map[string]string{ReportVariable: t.ReportFile, RoleVariable: string(t.Role), DeskVariable: cmp.Or(t.DeskFile, NoDesk)}}
	return append([]Server{own}, t.MoreServers...), nil
}
