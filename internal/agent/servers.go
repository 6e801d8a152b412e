package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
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
	own := Server{
		Name:    ToolServer,
		Command: self,
		Args:    []string{"mcp"},
		Env: map[string]string{
			ReportVariable: t.ReportFile, RoleVariable: string(t.Role), DeskVariable: cmp.Or(t.DeskFile, NoDesk),
		},
	}
	return append([]Server{own}, t.MoreServers...), nil
}

// AskForServers decodes the JSON in which an agent's program lists the MCP servers of its own
// config, so that its adapter can turn them off. A wrapper need not answer, and then the user is warned.
func (t Task) AskForServers(ctx context.Context, argv []string, list any) {
	var out bytes.Buffer
	end, err := t.Runner.Run(ctx, proc.Spec{Argv: argv, Dir: t.Dir, Stdout: &out, Timeout: time.Minute})
	if err != nil || end.Ending == proc.Cancelled {
		return // The agent will not start either.
	}
	if json.Unmarshal(out.Bytes(), list) != nil {
		t.Emit(record.EventWarning, argv[0]+" did not list the MCP servers in its own config, so they stay on")
	}
}
