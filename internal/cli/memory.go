package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

func (a *app) memoryCommand() *cobra.Command {
	limit := 10
	search := &cobra.Command{
		Use:     "search QUERY...",
		Short:   "Rank the memories as they would be for a step",
		Example: "  gatekeeper memory search database migrations",
		Args:    cobra.MinimumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			return a.showMemories("No memory matches.")(p.Memory().Search(ctx, strings.Join(args, " "), limit))
		}),
	}
	search.Flags().Var(parsed[int]{&limit, "N", parseCount}, "limit", "list at most N (default 10)")
	return family("memory", "Keep what later steps should know about this repository", a.withJSON(&cobra.Command{
		Use:     "add TEXT...",
		Short:   "Add a memory",
		Example: `  gatekeeper memory add "Migrations are never edited once merged"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			return a.showMemories("")(p.Memory().Remember(ctx, strings.Join(args, " ")))
		}),
	}), a.withJSON(&cobra.Command{
		Use: "list", Short: "List the memories, the latest first", Example: "  gatekeeper memory list", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			return a.showMemories("There are no memories yet; agents' reports add them, and so does `gatekeeper memory add`.")(p.Memory().List(ctx))
		}),
	}), a.withJSON(search), a.withJSON(&cobra.Command{
		Use:     "forget ID...",
		Short:   "Remove memories",
		Example: "  gatekeeper memory forget 3f2a9c01",
		Args:    cobra.MinimumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			if err := p.Memory().Forget(ctx, args); err != nil || !a.json {
				return err
			}
			return a.out.JSON(map[string]any{"forgotten": args})
		}),
	}))
}

func (a *app) showMemories(ifNone string) func([]*record.Memory, error) error {
	return func(memories []*record.Memory, err error) error {
		switch {
		case err != nil:
			return err
		case a.json:
			return a.out.JSON(map[string]any{"memories": orEmpty(memories)})
		case len(memories) == 0:
			a.err.Line(ifNone)
		}
		for _, m := range memories {
			a.out.Line(fmt.Sprintf("%s  %-8s  %s", m.ID, m.Kind, text.Line(m.Text, 1000)))
		}
		return nil
	}
}
