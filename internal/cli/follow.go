package cli

import (
	"context"

	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
)

func (a *app) followCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "follow [RUN]", Short: "Mend a pull request's failed checks, and answer its review",
		Long: `Watch the pull request of a run that was given --pr. Each failed check, and each comment of someone with
write access, becomes a step that is gated, committed and pushed. It stops when the pull request is green and has
nothing open, or is merged or closed. It never merges.`,
		Example: "  gatekeeper follow", Args: cobra.MaximumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			steered, err := p.Steering().Steer(ctx, optional(args), record.RequestFollow, nil)
			if err != nil {
				return err
			}
			id, orders := steered.Run.ID, queue.NewOrders(p)
			switch {
			case steered.Run.State.Active():
				return a.showSteered(steered)
			case orders.NeedsWorker(ctx, id):
				job, err := orders.Resume(ctx, id, record.Order{})
				return a.showQueued(ctx, p, job, err)
			}
			return a.resumeHere(ctx, p, id, run.Launch{})
		}),
	})
}
