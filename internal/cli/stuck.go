package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func (a *app) attemptsCommand() *cobra.Command {
	var runID string
	var withDiffs bool
	cmd := &cobra.Command{
		Use: "attempts [STEP]", Short: "List a step's attempts, with their changes, findings and cost",
		Example: "  gatekeeper attempts 2\n  gatekeeper attempts 2 --diff", Args: cobra.MaximumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			story, err := p.Runs().StepStory(ctx, runID, optional(args))
			if err != nil {
				return err
			}
			history := summary.HistoryOf(story.Run, story.Step, story.Attempts)
			for i := 0; withDiffs && i < len(story.Attempts); i++ {
				if history.Attempts[i].Diff, err = p.Runs().AttemptDiffText(ctx, story.Run, story.Attempts[i]); err != nil {
					return err
				}
			}
			if a.json {
				return a.out.JSON(history)
			}
			view.Attempts(a.out, history)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&withDiffs, "diff", false, "show each attempt's diff from the commit that it started on")
	return a.forRun(cmd, &runID)
}

func (a *app) assessCommand() *cobra.Command {
	var runID string
	var noAgent bool
	cmd := &cobra.Command{
		Use: "assess [STEP]", Short: "Say how a step is going, why, and what to do",
		Long: `Say how a step is going, from its attempts. On a stopped run a read-only agent adds a diagnosis,
alternatives and a recommendation; it is asked again only once the files or findings have changed.`,
		Example: "  gatekeeper assess\n  gatekeeper assess 3 --no-agent", Args: cobra.MaximumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) (err error) {
			var story control.StepStory
			var whyNot string
			if a.showAsking(p); noAgent {
				story, err = p.Runs().StepStory(ctx, runID, optional(args))
			} else {
				story, whyNot, err = p.Advisors().Assess(ctx, runID, optional(args))
			}
			if story.Step == nil {
				return err
			}
			if whyNot != "" {
				a.err.Line("No agent was asked: " + whyNot + ".")
			}
			history := summary.HistoryOf(story.Run, story.Step, story.Attempts)
			if a.json {
				return errors.Join(err, a.out.JSON(history))
			}
			view.Assessment(a.out, history)
			return err
		}),
	}
	cmd.Flags().BoolVar(&noAgent, "no-agent", false, "use the attempts alone, which costs nothing")
	return a.forRun(cmd, &runID)
}

// showAsking keeps an agent's progress off standard output, which is for its answer.
func (a *app) showAsking(p *control.Project) {
	p.Observe = func(_ string, e record.Event) { a.err.Event(e) }
}
