package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func (a *app) statusCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "status [RUN]", Short: "Show where the latest run stands",
		Example: "  gatekeeper status\n  gatekeeper status --json", Args: cobra.MaximumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			standing, err := p.Runs().Look(ctx, optional(args))
			if err != nil {
				return err
			}
			status := summary.StatusOf(standing.Run, standing.Steps)
			if a.json {
				return a.out.JSON(status)
			}
			view.Status(a.out, status)
			return nil
		}),
	})
}

func (a *app) summaryCommand() *cobra.Command {
	var markdown bool
	cmd := a.withJSON(&cobra.Command{
		Use: "summary [RUN]", Short: "Say what needs you, then what each step did and cost",
		Example: "  gatekeeper summary\n  gatekeeper summary --markdown > night.md", Args: cobra.MaximumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			story, err := p.Runs().Story(ctx, optional(args))
			if err != nil {
				return err
			}
			s := p.Runs().Summary(ctx, story)
			switch {
			case a.json:
				return a.out.JSON(s)
			case markdown:
				a.out.Line(s.Markdown())
			default:
				view.Summary(a.out, s)
			}
			return nil
		}),
	})
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print markdown")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
	return cmd
}

func (a *app) runsCommand() *cobra.Command {
	limit, all := 20, false
	cmd := &cobra.Command{
		Use: "runs", Short: "List this checkout's runs",
		Example: "  gatekeeper runs --limit 5\n  gatekeeper runs --all", Args: cobra.NoArgs,
		RunE: anywhere(func(ctx context.Context, p *control.Project, _ []string) (err error) {
			var list []control.Standing
			var repositories []string
			if all {
				list, err = p.Runs().History(ctx, "", 0, limit)
				repositories = []string{}
			} else {
				list, err = p.Runs().List(ctx, limit)
			}
			if err != nil {
				return err
			}
			runs := make([]summary.Status, len(list))
			for i, standing := range list {
				if runs[i] = summary.StatusOf(standing.Run, standing.Steps); all {
					repositories = append(repositories, control.RepositoryAt(standing.Run.Repository()).Name)
				}
			}
			if a.json {
				return a.out.JSON(map[string]any{"runs": runs})
			}
			view.Runs(a.out, runs, repositories)
			return nil
		}),
	}
	cmd.Flags().Var(parsed[int]{&limit, "N", parseCount}, "limit",
		"list at most N, the most recently active first (default 20)")
	cmd.Flags().BoolVar(&all, "all", false, "list the runs of every repository, remote ones included")
	return a.withJSON(cmd)
}

func (a *app) logCommand() *cobra.Command {
	var follow bool
	var stepName string
	cmd := &cobra.Command{
		Use: "log [RUN]", Short: "Show a run's events: what the agent said and did, and each gate",
		Example: "  gatekeeper log -f\n  gatekeeper log --step 2", Args: cobra.MaximumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			standing, err := p.Runs().Look(ctx, optional(args))
			if err != nil {
				return err
			}
			only := 0
			if stepName != "" {
				step, err := control.FindStep(standing.Steps, stepName)
				if err != nil {
					return err
				}
				only = step.Position
			}
			err = p.Runs().Follow(ctx, standing.Run, follow, func(e *record.Event) error {
				switch {
				case only != 0 && e.Step != only:
				case a.json:
					return a.out.JSONLine(e)
				default:
					a.out.TimedEvent(*e)
				}
				return nil
			})
			if _, missing := os.Stat(p.Home.LogDir(standing.Run.ID)); err == nil && !a.json && missing == nil {
				a.err.Line("Briefs and full output are in " + p.Home.LogDir(standing.Run.ID))
			}
			return err
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep showing events until the run stops")
	cmd.Flags().StringVar(&stepName, "step", "", "show only one `STEP`")
	return a.withJSON(cmd)
}

func (a *app) insightsCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "insights", Short: "Show how each kind of step has gone in this repository",
		Example: "  gatekeeper insights", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			insights, err := p.Memory().Insights(ctx)
			if err != nil {
				return err
			}
			if a.json {
				return a.out.JSON(map[string]any{"insights": insights})
			}
			view.Insights(a.out, insights)
			return nil
		}),
	})
}
