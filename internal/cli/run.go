package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/summary"
)

func (a *app) runCommand() *cobra.Command {
	var (
		options control.StartOptions
		later   queueing
		place   placing
		until   string
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use:   "run [PLAN]",
		Short: "Run a plan, or continue its unfinished run",
		Long: `Run a plan on the current branch, or continue its unfinished run. Each step goes to a
fresh agent, and is committed once the gates pass. With no PLAN, a terminal offers a choice.
With --queue, --at or --repo, the run is left to a worker.`,
		Example: `  gatekeeper run plan.md
  gatekeeper run plan.md --worktree --merge --max-cost 20 --until 07:00
  gatekeeper run plan.md --at 02:00
  gatekeeper run docs/plans/search.md --repo origin --pr`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			order, err := later.order(options, until)
			if err != nil {
				return err
			}
			if err := place.check(); err != nil {
				return err
			}
			order.Base = place.base
			enqueue := func(ctx context.Context, p *control.Project, path string) error {
				job, err := queue.NewOrders(p).Start(ctx, queue.PlanRef{Remote: place.remote, Plan: path}, order)
				return a.showQueued(ctx, p, job, err)
			}
			if place.remote != "" && len(args) == 0 {
				return usagef("name the plan by its path in that repository, as in `gatekeeper run docs/plans/search.md --repo origin`")
			} else if place.remote != "" {
				return anywhere(func(ctx context.Context, p *control.Project, _ []string) error { return enqueue(ctx, p, args[0]) })(cmd, args)
			}
			return inProject(func(ctx context.Context, p *control.Project, args []string) error {
				switch path, err := a.choosePlan(ctx, p, args); {
				case err != nil:
					return err
				case dryRun:
					return a.preview(ctx, p, path, options)
				case later.wanted():
					return a.askingWhich(ctx, p, func() error { return enqueue(ctx, p, path) })
				default:
					start := func() (*record.Run, error) { return p.Starter().Start(ctx, path, options) }
					return a.askingWhich(ctx, p, func() error { return a.watch(ctx, p, start) })
				}
			})(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the steps and gates, and start nothing")
	cmd.Flags().BoolVar(&options.Again, "again", false, "start afresh, ignoring all earlier progress")
	launchFlags(cmd, &options.Launch, &until)
	later.bind(cmd)
	place.bind(cmd, &options)
	cmd.MarkFlagsMutuallyExclusive("repo", "dry-run")
	return a.withJSON(cmd)
}

func (a *app) resumeCommand() *cobra.Command {
	var (
		launch run.Launch
		later  queueing
		until  string
		move   bool
	)
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Continue the latest unfinished run",
		Long: `Continue the checkout's latest unfinished run, however it stopped. If a gate failed and you have
fixed the files in the workspace, they are checked and committed with no agent call. A run that is a worker's,
or another machine's, goes back into the queue. With --reload, a live run takes up its edited plan between
attempts, and a complete one is followed by a run of the steps that were added.`,
		Example: "  gatekeeper resume\n  gatekeeper resume --max-cost 40\n  gatekeeper resume --move 4f2a9c1e",
		Args:    cobra.MaximumNArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			id := optional(args)
			if !later.wanted() && !move && !queue.NewOrders(p).NeedsWorker(ctx, id) {
				return a.resumeHere(ctx, p, id, launch)
			}
			order, err := later.order(control.StartOptions{Launch: launch}, until)
			if order.Move = move; err != nil {
				return err
			}
			job, err := queue.NewOrders(p).Resume(ctx, id, order)
			return a.showQueued(ctx, p, job, err)
		}),
	}
	launchFlags(cmd, &launch, &until)
	later.bind(cmd)
	cmd.Flags().BoolVar(&move, "move", false, "let another worker continue it, from its last pushed step and without its snapshots")
	return a.withJSON(cmd)
}

// resumeHere continues a run in this process, unless it is live and only to be reloaded.
func (a *app) resumeHere(ctx context.Context, p *control.Project, id string, launch run.Launch) error {
	if launch.Reload {
		steered, live, err := p.Steering().ReloadLive(ctx, id, launch)
		if err != nil {
			return err
		}
		if live {
			return a.showSteered(steered)
		}
	}
	resume := func() (*record.Run, error) { return p.Starter().Resume(ctx, id, launch) }
	return a.askingWhich(ctx, p, func() error { return a.watch(ctx, p, resume) })
}

func (a *app) choosePlan(ctx context.Context, p *control.Project, args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	if !a.canAsk() {
		return "", usagef("name the plan to run, as in `gatekeeper run plan.md`; `gatekeeper plans` lists those that were found")
	}
	plans, err := p.Plans().List(ctx)
	if err != nil {
		return "", err
	}
	var names, labels []string
	for _, pp := range plans {
		if pp.Err == nil {
			names, labels = append(names, pp.Name), append(labels, pp.Name+"  "+pp.Describe())
		}
	}
	if len(names) == 0 {
		return "", errors.New(noPlans)
	}
	choice, err := view.Pick(ctx, a.out, "Which plan?", labels)
	if err != nil {
		return "", err
	}
	return plan.File(p.Repo.Root, names[choice]), nil
}

func (a *app) canAsk() bool { return !a.json && a.out.Terminal && view.IsForeground(os.Stdin) }

// watch shows a run while work drives it, and turns its end into an exit code.
func (a *app) watch(ctx context.Context, p *control.Project, work func() (*record.Run, error)) error {
	// A reader that goes away, such as a closed pager, must not end the run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	progress := view.NewProgress(a.out, a.err, a.json, func(runID string) (summary.Status, error) {
		standing, err := p.Runs().Look(context.WithoutCancel(ctx), runID)
		if err != nil {
			return summary.Status{}, err
		}
		return summary.StatusOf(standing.Run, standing.Steps), nil
	})
	p.Observe = progress.Show
	if a.canAsk() {
		p.Confirm = func(ctx context.Context, question string) bool {
			progress.Close()
			return view.Confirm(ctx, a.err, question)
		}
	}
	r, err := work()
	progress.Close()
	if finished, ok := errors.AsType[*control.FinishedError](err); ok {
		return a.showFinished(finished)
	}
	if err != nil {
		return err
	}
	return exitFor(ctx, r)
}

func (a *app) showFinished(finished *control.FinishedError) error {
	for _, warning := range finished.Warnings {
		if !a.json {
			a.err.Warning(warning)
		} else if err := a.out.JSONLine(record.Event{Kind: record.EventWarning, Time: time.Now(), Text: warning}); err != nil {
			return err
		}
	}
	if a.json {
		return a.out.JSONLine(record.Event{
			Kind: record.EventRunStopped, Time: time.Now(), Status: string(record.RunCompleted), Text: finished.Error(),
		})
	}
	a.out.Line(finished.Error() + ".")
	return nil
}

func exitFor(ctx context.Context, r *record.Run) error {
	switch {
	case r.State == record.RunCompleted, r.Stop.Cause == record.CauseSteps:
		return nil
	case r.Stop.Cause == record.CauseInterrupted:
		return exitCode(signalCode(ctx))
	case r.State == record.RunPaused:
		return exitCode(exitPaused)
	}
	return exitCode(exitFailed)
}
