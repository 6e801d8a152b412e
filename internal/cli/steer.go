package cli

import (
	"context"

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
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			if afterStep {
				return a.steer(ctx, p, optional(args), record.RequestPauseAfterStep, nil)
			}
			return a.steer(ctx, p, optional(args), record.RequestPause, nil)
		}),
	}
	pause.Flags().BoolVar(&afterStep, "after-step", false, "let the current step finish first")
	cancel := &cobra.Command{
		Use: "cancel [RUN]", Short: "End a run for good, keeping its work",
		Long:    "End a run for good. Its commits stay, and so do any uncommitted changes.",
		Example: "  gatekeeper cancel", Args: cobra.MaximumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			return a.steer(ctx, p, optional(args), record.RequestCancel, nil)
		}),
	}
	return []*cobra.Command{
		a.withJSON(pause), a.withJSON(cancel),
		a.stepCommand(record.RequestSkip, &cobra.Command{
			Use: "skip [STEP...]", Short: "Go on without a step",
			Long:    "Go on without a step, by default the current one. Its changes are kept as a snapshot, and the\nfiles return to how the step found them.",
			Example: "  gatekeeper skip\n  gatekeeper skip 4",
		}),
		a.stepCommand(record.RequestDone, &cobra.Command{
			Use: "done STEP...", Short: "Confirm a manual step",
			Long:    "Confirm a manual step, or a finished one whose commit was dropped, reverted or squashed.",
			Example: "  gatekeeper done 3", Args: cobra.MinimumNArgs(1),
		}),
		a.stepCommand(record.RequestRedo, &cobra.Command{
			Use: "redo STEP...", Short: "Reopen a step that was skipped or whose commit was lost",
			Example: "  gatekeeper redo 2", Args: cobra.MinimumNArgs(1),
		}),
	}
}

func (a *app) stepCommand(kind record.RequestKind, cmd *cobra.Command) *cobra.Command {
	var runID string
	cmd.RunE = inProject(func(ctx context.Context, p *control.Project, args []string) error {
		return a.steer(ctx, p, runID, kind, args)
	})
	return a.forRun(cmd, &runID)
}

func (a *app) steer(ctx context.Context, p *control.Project, runID string, kind record.RequestKind, steps []string) error {
	a.showSteering(p)
	steered, err := p.Steer(ctx, runID, kind, steps)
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
