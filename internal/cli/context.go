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

func (a *app) contextCommand() *cobra.Command {
	var step string
	cmd := a.withJSON(&cobra.Command{
		Use: "context PLAN", Short: "Print the brief that a step's next attempt would get, and its tokens",
		Long:    "Print the brief that a step's next attempt would get. Its token breakdown goes to standard error.",
		Example: "  gatekeeper context plan.md --step 2", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, dir, err := whereabouts()
			if err != nil {
				return err
			}
			b, err := control.NextBrief(cmd.Context(), home, dir, args[0], step)
			if err != nil {
				return err
			}
			if a.json {
				return a.out.JSON(b)
			}
			a.out.Verbatim(b.Text)
			rows := [][]string{{"Part", "Tokens", ""}}
			for _, part := range b.Parts {
				rows = append(rows, []string{part.Name, fmt.Sprint(part.Tokens), map[bool]string{true: "cut to fit"}[part.Cut]})
			}
			a.err.Table(append(rows, []string{"in all", fmt.Sprint(b.Tokens), fmt.Sprintf("of at most %d", b.Ceiling)}))
			for _, warning := range b.Warnings {
				a.err.Warning(warning)
			}
			return nil
		},
	})
	cmd.Flags().StringVar(&step, "step", "", "the `STEP`, if not the next one")
	return cmd
}

func (a *app) memoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "memory", Short: "Keep, list and search what later steps should know about this repository", Example: "  gatekeeper memory list", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("`memory` needs a subcommand: add, list, search or forget")
		},
	}
	limit := 10
	search := &cobra.Command{
		Use: "search QUERY...", Short: "Rank the memories as they would be for a step", Example: "  gatekeeper memory search database migrations", Args: cobra.MinimumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			return a.showMemories("No memory matches.")(p.SearchMemories(ctx, strings.Join(args, " "), limit))
		}),
	}
	search.Flags().Var(parsed[int]{&limit, "N", parseCount}, "limit", "list at most N (default 10)")
	cmd.AddCommand(a.withJSON(&cobra.Command{
		Use: "add TEXT...", Short: "Add a memory", Example: `  gatekeeper memory add "Migrations are never edited once merged"`, Args: cobra.MinimumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			return a.showMemories("")(p.Remember(ctx, strings.Join(args, " ")))
		}),
	}), a.withJSON(&cobra.Command{
		Use: "list", Short: "List the memories, the latest first", Example: "  gatekeeper memory list", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			return a.showMemories("There are no memories yet; agents' reports add them, and so does `gatekeeper memory add`.")(p.Memories(ctx))
		}),
	}), a.withJSON(search), &cobra.Command{
		Use: "forget ID...", Short: "Remove memories", Example: "  gatekeeper memory forget 3f2a9c01", Args: cobra.MinimumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error { return p.Forget(ctx, args) }),
	})
	return cmd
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
