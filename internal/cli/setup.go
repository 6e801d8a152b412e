package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
	"gatekeeper/internal/doctor"
	"gatekeeper/internal/mcp"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

type gateJSON struct {
	Name     string `json:"name"`
	Run      string `json:"run"`
	Dir      string `json:"dir"`
	Detected bool   `json:"detected"`
}

func gatesToJSON(gates []record.Gate) []gateJSON {
	list := []gateJSON{}
	for _, g := range gates {
		list = append(list, gateJSON{Name: g.Name, Run: g.Run, Dir: g.Dir, Detected: g.Detected()})
	}
	return list
}

func (a *app) initCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "init", Short: "Write a commented config, with the gates that were detected",
		Example: "  gatekeeper init", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			gates, err := p.Init(ctx)
			switch {
			case err != nil:
				return err
			case a.json:
				return a.out.JSON(map[string]any{"path": config.ProjectFile, "gates": gatesToJSON(gates)})
			case len(gates) == 0:
				a.out.Line("Wrote " + config.ProjectFile + ". No gates were detected; it shows how to add one.")
			default:
				a.out.Line("Wrote " + config.ProjectFile + ", with these gates:")
				a.out.Indented(run.DescribeGates(gates)...)
			}
			return nil
		}),
	})
}

func (a *app) gatesCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "gates [NAME...]", Short: "Run the gates on the files as they are",
		Long:    "Run the gates, or the named ones, as a run would. It exits 1 if any is red.",
		Example: "  gatekeeper gates\n  gatekeeper gates test",
		RunE: inProject(func(ctx context.Context, p *control.Project, names []string) error {
			outcome, err := p.RunGates(ctx, names, func(result record.GateResult) {
				if !a.json {
					a.out.Gate(result)
				}
			})
			if len(outcome.Leftovers) > 0 {
				a.err.Warning(outcome.DescribeLeftovers())
			}
			if err != nil {
				return err
			}
			if len(outcome.Results) == 0 {
				a.err.Warning("no gates are configured or detected; `gatekeeper init` writes a config to add them to")
			}
			red := len(record.RedGates(outcome.Results)) > 0
			return a.verdict(red, map[string]any{"passed": !red, "gates": summary.GatesOf(outcome.Results)})
		}),
	})
}

// verdict ends a command whose exit code says whether what it checked is sound.
func (a *app) verdict(failed bool, data any) error {
	if a.json {
		if err := a.out.JSON(data); err != nil {
			return err
		}
	}
	if failed {
		return exitCode(exitFailed)
	}
	return nil
}

func (a *app) doctorCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "doctor [PLAN]", Short: "Check that a run would get through the night",
		Long:    "Check git, your identity and signing, the agent and who pays for it, the disk, the plan and the\ngates, which it runs. It calls no model, and exits 1 if anything would stop a run.",
		Example: "  gatekeeper doctor plan.md", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, dir, err := whereabouts()
			if err != nil {
				return err
			}
			var checks []doctor.Check
			doctor.Examine(cmd.Context(), home, dir, optional(args), func(c doctor.Check) {
				if checks = append(checks, c); !a.json {
					a.out.Check(c)
				}
			})
			failed := slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Level == doctor.Fail })
			return a.verdict(failed, map[string]any{"ok": !failed, "checks": checks})
		},
	})
}

func (a *app) cleanCommand() *cobra.Command {
	var options control.CleanOptions
	cmd := &cobra.Command{
		Use: "clean", Short: "Remove old logs, finished steps' snapshots and merged worktrees",
		Example: "  gatekeeper clean --dry-run", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			items, err := p.Clean(ctx, options)
			if a.json && err == nil {
				return a.out.JSON(map[string]any{"dry_run": options.DryRun, "items": items})
			}
			a.showCleaned(items, options.DryRun)
			return err
		}),
	}
	cmd.Flags().DurationVar(&options.LogAge, "older-than", 14*24*time.Hour, "remove the logs of runs that finished longer ago than this")
	cmd.Flags().BoolVar(&options.Force, "force", false, "remove every log, snapshot and worktree of stopped runs, even the only copy of some work")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "list what would be removed")
	return a.withJSON(cmd)
}

func (a *app) showCleaned(items []control.Cleaned, dryRun bool) {
	verb, removed := "Removed", 0
	if dryRun {
		verb = "Would remove"
	}
	for _, item := range items {
		if item.Removed {
			removed++
			a.out.Line(fmt.Sprintf("%s %s %s", verb, item.Kind, item.Name))
		} else if item.Kind != "logs" {
			a.out.Line(fmt.Sprintf("Kept %s %s: %s", item.Kind, item.Name, item.Reason))
		}
	}
	a.out.Line(fmt.Sprintf("%s %s and kept %d.", verb, text.Count(removed, "item"), len(items)-removed))
}

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "mcp", Short: "Serve gatekeeper's tools to an agent, over standard input and output",
		Long:    "Serve `request_context`, `report` and `request_replan` over the Model Context Protocol. A run starts\nthis for its agent. In any other MCP client, `request_context` answers for the current folder.",
		Example: "  gatekeeper mcp", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return mcp.Serve(cmd.Context(), version()) },
	}
}

func watchdogCommand() *cobra.Command {
	return &cobra.Command{
		Use: proc.WatchdogCommand + " SCOPE FILE", Hidden: true, Args: cobra.ExactArgs(2),
		Run: func(_ *cobra.Command, args []string) { proc.Watchdog(os.Stdin, args[0], args[1]) },
	}
}
