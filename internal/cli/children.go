package cli

import (
	"os"

	"github.com/spf13/cobra"

	"gatekeeper/internal/mcp"
	"gatekeeper/internal/proc"
)

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve gatekeeper's tools to an agent, over MCP",
		Long:    "Serve `request_context`, `report` and `request_replan` over the Model Context Protocol. A run starts\nthis for its agent. In any other MCP client, `request_context` answers for the current folder.",
		Example: "  gatekeeper mcp",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return mcp.Serve(cmd.Context(), version()) },
	}
}

func watchdogCommand() *cobra.Command {
	return &cobra.Command{
		Use: proc.WatchdogCommand + " SCOPE FILE", Hidden: true, Args: cobra.ExactArgs(2),
		Run: func(_ *cobra.Command, args []string) { proc.Watchdog(os.Stdin, args[0], args[1]) },
	}
}
