package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

func (a *app) stuckCommands() []*cobra.Command {
	return []*cobra.Command{a.attemptsCommand(), a.assessCommand(), a.noteCommand(), a.rollbackCommand(), a.replanCommand()}
}

// forRun gives a command the flags that every one about a run's step has.
func (a *app) forRun(cmd *cobra.Command, runID *string) *cobra.Command {
	cmd.Flags().StringVar(runID, "run", "", "the `RUN`, if not the latest")
	return a.withJSON(cmd)
}

func (a *app) direct(ctx context.Context, p *control.Project, order control.Order) error {
	a.showSteering(p)
	steered, err := p.Direct(ctx, order)
	if err != nil || order.Kind == record.RequestNote && !a.json && !steered.Queued {
		return err
	}
	return a.showSteered(steered)
}

func (a *app) attemptsCommand() *cobra.Command {
	var runID string
	var withDiffs bool
	cmd := &cobra.Command{
		Use: "attempts [STEP]", Short: "List a step's attempts, with their changes, findings, time and tokens",
		Example: "  gatekeeper attempts 2\n  gatekeeper attempts 2 --diff", Args: cobra.MaximumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			story, err := p.StepStory(ctx, runID, optional(args))
			if err != nil {
				return err
			}
			history := summary.HistoryOf(story.Run, story.Step, story.Attempts)
			for i := 0; withDiffs && i < len(story.Attempts); i++ {
				if history.Attempts[i].Diff, err = p.AttemptDiff(ctx, story.Attempts[i]); err != nil {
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
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) (err error) {
			var story control.StepStory
			var whyNot string
			if a.showAsking(p); noAgent {
				story, err = p.StepStory(ctx, runID, optional(args))
			} else {
				story, whyNot, err = p.Assess(ctx, runID, optional(args))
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

func (a *app) noteCommand() *cobra.Command {
	order := control.Order{Request: record.Request{Kind: record.RequestNote}}
	cmd := &cobra.Command{
		Use: "note TEXT...", Short: "Give guidance that the next attempt and the reviewer must follow",
		Example: "  gatekeeper note \"Use the existing retry helper\"\n  gatekeeper note --all \"Keep the public API as it is\"", Args: cobra.MinimumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			order.Text = strings.Join(args, " ")
			return a.direct(ctx, p, order)
		}),
	}
	cmd.Flags().StringVar(&order.Step, "step", "", "the `STEP` that it is for, if not the current one")
	cmd.Flags().BoolVar(&order.All, "all", false, "give it to every step from here on")
	cmd.MarkFlagsMutuallyExclusive("step", "all")
	return a.forRun(cmd, &order.RunID)
}

func (a *app) rollbackCommand() *cobra.Command {
	var undo bool
	order := control.Order{Request: record.Request{Kind: record.RequestRollback}}
	cmd := &cobra.Command{
		Use: "rollback STEP", Short: "Go back to before a step, or to one of its attempts",
		Long: `Go back to before a step, taking back its commit and later ones, their ticks and their checkpoint
entries; or go back to the files of one of its attempts. It refuses if that would take back a pushed
commit or one of yours. Everything is kept under a ref, and --undo brings it back.`,
		Example: "  gatekeeper rollback 3\n  gatekeeper rollback 3 --attempt 2\n  gatekeeper rollback --undo",
		Args: func(cmd *cobra.Command, args []string) error {
			if undo {
				return cobra.NoArgs(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			if order.Step = optional(args); undo {
				order.Kind = record.RequestUndoRollback
			}
			return a.direct(ctx, p, order)
		}),
	}
	cmd.Flags().Var(parsed[int]{&order.Attempt, "N", parseCount}, "attempt", "go back to what attempt N left")
	cmd.Flags().BoolVar(&undo, "undo", false, "undo the last rollback")
	cmd.MarkFlagsMutuallyExclusive("attempt", "undo")
	return a.forRun(cmd, &order.RunID)
}

func (a *app) replanCommand() *cobra.Command {
	var runID string
	var yes, write bool
	cmd := &cobra.Command{
		Use: "replan [STEP]", Short: "Have an agent propose new steps in place of a stuck one",
		Long: `Have a read-only agent propose new steps in place of a stuck one. A terminal asks whether to adopt
them; otherwise they wait for ` + "`approve` or `reject`" + `. Your plan's file changes only with --write.`,
		Example: "  gatekeeper replan\n  gatekeeper replan 4 --yes\n  gatekeeper replan --write", Args: cobra.MaximumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			if write {
				return a.writeRevisions(ctx, p, runID)
			}
			a.showAsking(p)
			r, revision, err := p.Propose(ctx, runID, optional(args))
			if err != nil {
				return err
			}
			if !a.json {
				view.Revision(a.out, revision)
			}
			adopt := len(revision.Steps) > 0 && (yes || a.canAsk() && view.Confirm(ctx, a.err, "Adopt these steps?"))
			if adopt {
				_, err = p.Direct(ctx, control.Order{RunID: r.ID, Request: record.Request{Kind: record.RequestApprove}})
				a.err.Line("`" + r.Command("resume") + "` goes on.")
			} else if len(revision.Steps) > 0 {
				a.err.Line("`" + r.Command("approve") + "` adopts these steps, and `" + r.Command(`reject "why"`) + "` drops them.")
			}
			if err == nil && a.json {
				return a.out.JSON(map[string]any{"adopted": adopt, "revision": revision})
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "adopt the new steps without asking")
	cmd.Flags().BoolVar(&write, "write", false, "ask no agent, and write the steps that have been adopted into the plan's file")
	cmd.MarkFlagsMutuallyExclusive("yes", "write")
	return a.forRun(cmd, &runID)
}

func (a *app) writeRevisions(ctx context.Context, p *control.Project, runID string) error {
	name, written, err := p.WriteRevisions(ctx, runID)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.JSON(map[string]any{"path": name, "replaced": written})
	case written == 0:
		a.out.Line(name + " has every step of the run already. `gatekeeper replan` proposes new ones, and `approve` adopts them.")
	default:
		a.out.Line("Replaced " + text.Count(written, "step") + " in " + name + ".")
	}
	return nil
}

func (a *app) approvalCommands() []*cobra.Command {
	var order control.Order
	decide := func(kind record.RequestKind) func(*cobra.Command, []string) error {
		return inProject(func(ctx context.Context, p *control.Project, args []string) error {
			if order.Kind = kind; kind == record.RequestReject {
				order.Text = strings.Join(args, " ")
			} else {
				order.Step = optional(args)
			}
			return a.direct(ctx, p, order)
		})
	}
	return []*cobra.Command{
		a.forRun(&cobra.Command{
			Use: "approve [STEP]", Short: "Commit a step that is held for approval, or adopt a proposed replan",
			Example: "  gatekeeper approve && gatekeeper resume", Args: cobra.MaximumNArgs(1), RunE: decide(record.RequestApprove),
		}, &order.RunID),
		a.forRun(&cobra.Command{
			Use: "reject WHY...", Short: "Send a held step back to an agent, or drop a proposed replan",
			Example: "  gatekeeper reject \"The error message names the wrong flag\"", Args: cobra.MinimumNArgs(1), RunE: decide(record.RequestReject),
		}, &order.RunID),
	}
}

func (a *app) insightsCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "insights", Short: "Show how each kind of step has gone in this repository",
		Example: "  gatekeeper insights", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			insights, err := p.Insights(ctx)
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
