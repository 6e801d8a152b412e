package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"gatekeeper/internal/calendar"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// queueing is what the flags of `run` and `resume` say about leaving the run to a worker.
type queueing struct {
	asked bool
	at    time.Time
}

func (q *queueing) bind(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&q.asked, "queue", false, "add the run to the queue for a worker or a server, and return")
	cmd.Flags().Var(parsed[time.Time]{&q.at, "TIME", func(value string) (time.Time, error) {
		return calendar.Moment(value, time.Now())
	}},
		"at", "queue it to start at a time of day (02:00) or after a while (3h)")
}

func (q *queueing) wanted() bool { return q.asked || !q.at.IsZero() }

// order counts a deadline from the run's start.
func (q *queueing) order(options control.StartOptions, until string) (order record.Order, err error) {
	order = queue.OrderOf(options)
	if order.At = q.at; until != "" && !q.at.IsZero() {
		if order.Options.Until, err = calendar.Moment(until, q.at); err != nil {
			return order, usagef("--until %s is not after --at; give a later time", until)
		}
	}
	return order, nil
}

// placing is what the flags of `run` and `schedule add` say about where a new run works.
type placing struct{ remote, base string }

func (p *placing) bind(cmd *cobra.Command, options *control.StartOptions) {
	cmd.Flags().StringVar(&options.Branch, "branch", "", "work on the branch `NAME`, making it if need be")
	cmd.Flags().BoolVar(&options.Worktree, "worktree", false,
		"commit to a branch of its own, and leave this checkout as it is")
	cmd.Flags().StringVar(&p.remote, "repo", "", "have a worker clone this `URL` or remote, and push each step to the run's own branch")
	cmd.Flags().StringVar(&p.base, "base", "", "with --repo, start from the branch `NAME` and not the default one")
	cmd.MarkFlagsMutuallyExclusive("repo", "worktree")
	cmd.MarkFlagsMutuallyExclusive("repo", "merge")
}

func (p *placing) check() error {
	if p.base != "" && p.remote == "" {
		return usagef("--base goes with --repo; a run in a checkout starts from the branch that is checked out")
	}
	return nil
}

// showQueued tells of a job that has just been ordered.
func (a *app) showQueued(ctx context.Context, p *control.Project, job *record.Job, err error) error {
	if finished, ok := errors.AsType[*control.FinishedError](err); ok {
		return a.showFinished(finished)
	} else if err != nil {
		return err
	}
	fleet, err := queue.ReadFleet(ctx, p.Registry())
	if err != nil {
		return err
	}
	standing, err := p.Runs().Look(ctx, job.RunID)
	if err != nil {
		return err
	}
	if warning := standing.MoveWarning(); job.Order.Move && warning != "" {
		a.err.Warning(warning)
	}
	if warning := fleet.Unattended(job); warning != "" {
		a.err.Warning("the run is queued, but " + warning)
	}
	if a.json {
		return a.out.JSONLine(summary.StatusOf(standing.Run, standing.Steps))
	}
	line := "Queued run " + job.RunID + " of " + job.Plan
	if job.IsRemote() {
		line += ", on the branch " + standing.Run.Branch + " of " + job.Origin
	}
	if !job.IsDue() {
		line += ", to start at " + text.Date(job.Order.At.Local())
	}
	a.out.Line(line + ".\n`gatekeeper log -f " + job.RunID + "` follows it, and `gatekeeper cancel " + job.RunID + "` ends it.")
	return nil
}

func (a *app) queueCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "queue", Short: "List the workers, and the runs that are queued or in their hands",
		Example: "  gatekeeper queue", Args: cobra.NoArgs,
		RunE: anywhere(func(ctx context.Context, p *control.Project, _ []string) error {
			fleet, err := queue.ReadFleet(ctx, p.Registry())
			if err != nil {
				return err
			}
			listed := summary.QueueOf(fleet, fleet.Workers, fleet.Jobs)
			if a.json {
				return a.out.JSON(listed)
			}
			view.Queue(a.out, listed)
			return nil
		}),
	})
}
