package cli

import (
	"context"

	"github.com/spf13/cobra"

	"gatekeeper/internal/author"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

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
			r, revision, err := p.Advisors().Propose(ctx, runID, optional(args))
			if err != nil {
				return err
			}
			if !a.json {
				view.Revision(a.out, revision)
			}
			adopt := len(revision.Steps) > 0 && (yes || a.canAsk() && view.Confirm(ctx, a.err, "Adopt these steps?"))
			if adopt {
				_, err = p.Steering().Direct(ctx, control.Order{RunID: r.ID, Request: record.Request{Kind: record.RequestApprove}})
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
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "adopt the new steps without asking")
	cmd.Flags().BoolVar(&write, "write", false, "ask no agent, and write the steps that have been adopted into the plan's file")
	cmd.MarkFlagsMutuallyExclusive("yes", "write")
	return a.forRun(cmd, &runID)
}

func (a *app) writeRevisions(ctx context.Context, p *control.Project, runID string) error {
	name, written, err := author.NewEditor(p).WriteRevisions(ctx, runID)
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
