package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func (a *app) steerCommands() []*cobra.Command {
	var afterStep bool
	pause := &cobra.Command{
		Use: "pause [RUN]", Short: "Stop a run so that `resume` continues it",
		Long:    "Stop a run now. The attempt in hand is interrupted; its work is kept and it does not count.",
		Example: "  gatekeeper pause\n  gatekeeper pause --after-step", Args: cobra.MaximumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			if afterStep {
				return a.steer(ctx, p, optional(args), record.RequestPauseAfterStep, nil)
			}
			return a.steer(ctx, p, optional(args), record.RequestPause, nil)
		}),
	}
	pause.Flags().BoolVar(&afterStep, "after-step", false, "let the current step finish first")
	cancel := &cobra.Command{
		Use: "cancel [RUN]", Short: "End a run for good, keeping its work",
		Long:    "End a run for good. Its commits stay, and a snapshot keeps the current step's changes.",
		Example: "  gatekeeper cancel", Args: cobra.MaximumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			return a.steer(ctx, p, optional(args), record.RequestCancel, nil)
		}),
	}
	return []*cobra.Command{
		a.withJSON(pause), a.withJSON(cancel),
		a.stepCommand(record.RequestSkip, &cobra.Command{
			Use:     "skip [STEP...]",
			Short:   "Go on without a step",
			Long:    "Go on without a step, by default the current one. Its changes are kept as a snapshot, and the\nfiles return to how the step found them.",
			Example: "  gatekeeper skip\n  gatekeeper skip 4",
		}),
		a.stepCommand(record.RequestDone, &cobra.Command{
			Use: "done STEP...", Short: "Confirm a manual step",
			Long:    "Confirm a manual step, or a finished one whose commit was dropped, reverted or squashed.",
			Example: "  gatekeeper done 3", Args: cobra.MinimumNArgs(1),
		}),
		a.redoCommand(),
	}
}

func (a *app) redoCommand() *cobra.Command {
	var runID, note string
	cmd := &cobra.Command{
		Use:   "redo STEP...",
		Short: "Send a finished step back to an agent, or reopen a skipped one",
		Long: `Send a finished step back. On ` + "`resume`" + `, an agent gets its earlier work and your note, and later steps are
replayed and gated with no agent. A commit that has been pushed is never rewritten: the change is then a new one.
It also reopens a step that was skipped, or whose commit was lost.`,
		Example: "  gatekeeper redo 4 --note \"Use the existing retry helper\" && gatekeeper resume",
		Args:    cobra.MinimumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			a.showSteering(p)
			steered, err := p.Steering().Redo(ctx, runID, args, note)
			if err != nil {
				return err
			}
			return a.showSteered(steered)
		}),
	}
	cmd.Flags().StringVar(&note, "note", "", "tell the agent in `TEXT` what should be different; a finished step needs it")
	return a.forRun(cmd, &runID)
}

func (a *app) stepCommand(kind record.RequestKind, cmd *cobra.Command) *cobra.Command {
	var runID string
	cmd.RunE = anywhere(func(ctx context.Context, p *control.Project, args []string) error {
		return a.steer(ctx, p, runID, kind, args)
	})
	return a.forRun(cmd, &runID)
}

func (a *app) steer(ctx context.Context, p *control.Project, runID string, kind record.RequestKind, steps []string) error {
	a.showSteering(p)
	steered, err := p.Steering().Steer(ctx, runID, kind, steps)
	if err != nil {
		return err
	}
	return a.showSteered(steered)
}

func (a *app) showSteering(p *control.Project) {
	p.Observe = func(_ string, e record.Event) {
		if e.Kind == record.EventWarning {
			a.err.Event(e)
		} else if e.Kind != record.EventRunStopped && !a.json {
			a.out.Event(e)
		}
	}
}

func (a *app) showSteered(steered control.Steered) error {
	status := summary.StatusOf(steered.Run, steered.Steps)
	switch {
	case a.json:
		return a.out.JSON(status)
	case steered.Queued:
		a.out.Line("Asked run " + status.ID + ", which will act on it when its current work allows.")
	default:
		view.Status(a.out, status)
	}
	return nil
}

func (a *app) direct(ctx context.Context, p *control.Project, order control.Order) error {
	a.showSteering(p)
	steered, err := p.Steering().Direct(ctx, order)
	if err != nil || order.Kind == record.RequestNote && !a.json && !steered.Queued {
		return err
	}
	return a.showSteered(steered)
}

func (a *app) noteCommand() *cobra.Command {
	order := control.Order{Request: record.Request{Kind: record.RequestNote}}
	cmd := &cobra.Command{
		Use:     "note TEXT...",
		Short:   "Give guidance that the next attempt and the reviewer must follow",
		Example: "  gatekeeper note \"Use the existing retry helper\"\n  gatekeeper note --all \"Keep the public API as it is\"",
		Args:    cobra.MinimumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			order.Text = strings.Join(args, " ")
			return a.direct(ctx, p, order)
		}),
	}
	cmd.Flags().StringVar(&order.Step, "step", "", "the `STEP` that it is for, if not the current one")
	cmd.Flags().BoolVar(&order.All, "all", false, "give it to every step from here on")
	cmd.MarkFlagsMutuallyExclusive("step", "all")
	return a.forRun(cmd, &order.RunID)
}

func (a *app) approvalCommands() []*cobra.Command {
	var order control.Order
	decide := func(kind record.RequestKind) func(*cobra.Command, []string) error {
		return anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			if order.Kind = kind; kind == record.RequestReject {
				order.Text = strings.Join(args, " ")
			} else {
				order.Step = optional(args)
			}
			return a.direct(ctx, p, order)
		})
	}
	reject := &cobra.Command{
		Use:     "reject WHY...",
		Short:   "Send a held step back to an agent, or drop a proposed replan",
		Example: "  gatekeeper reject \"The error message names the wrong flag\"",
		Args:    cobra.MinimumNArgs(1),
		RunE:    decide(record.RequestReject),
	}
	reject.Flags().StringVar(&order.Step, "step", "", "the `STEP`, if not the first that waits")
	approve := &cobra.Command{
		Use:     "approve [STEP]",
		Short:   "Commit a step that is held for approval, or adopt a replan",
		Example: "  gatekeeper approve && gatekeeper resume",
		Args:    cobra.MaximumNArgs(1),
		RunE:    decide(record.RequestApprove),
	}
	for _, cmd := range []*cobra.Command{approve, reject} {
		cmd.Flags().IntVar(&order.Attempt, "attempt", 0, "refuse unless attempt `N` of the step is the one that waits")
	}
	return []*cobra.Command{a.forRun(approve, &order.RunID), a.forRun(reject, &order.RunID)}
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
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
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
