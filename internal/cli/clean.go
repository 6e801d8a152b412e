package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
	"gatekeeper/internal/text"
)

func (a *app) cleanCommand() *cobra.Command {
	options := control.CleanOptions{LogAge: 14 * 24 * time.Hour}
	cmd := &cobra.Command{
		Use: "clean", Short: "Remove old logs, finished steps' snapshots, idle workspaces and merged branches",
		Example: "  gatekeeper clean --dry-run\n  gatekeeper clean --older-than 3d", Args: cobra.NoArgs,
		RunE: anywhere(func(ctx context.Context, p *control.Project, _ []string) error {
			items, err := p.Clean(ctx, options)
			if a.json && err == nil {
				return a.out.JSON(map[string]any{"dry_run": options.DryRun, "items": items})
			}
			a.showCleaned(items, options.DryRun)
			return err
		}),
	}
	cmd.Flags().Var(parsed[time.Duration]{&options.LogAge, "AGE", parseAge}, "older-than",
		"remove the logs of runs that finished longer ago than this, and toolchains' caches unused for as long (default 14d)")
	cmd.Flags().BoolVar(&options.Force, "force", false,
		"remove every log, snapshot and workspace of stopped runs, even the only copy of some work")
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
		} else if item.Kind != "logs" && item.Kind != "caches" {
			a.out.Line(fmt.Sprintf("Kept %s %s: %s", item.Kind, item.Name, item.Reason))
		}
	}
	a.out.Line(fmt.Sprintf("%s %s and kept %d.", verb, text.Count(removed, "item"), len(items)-removed))
}
