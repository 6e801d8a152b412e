package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"gatekeeper/internal/calendar"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

func (a *app) scheduleCommand() *cobra.Command {
	return family("schedule", "Run plans at regular times", a.scheduleAddCommand(), a.scheduleListCommand(),
		a.scheduleRemoveCommand())
}

func (a *app) scheduleAddCommand() *cobra.Command {
	var (
		options control.StartOptions
		timing  queue.Timing
		place   placing
	)
	cmd := &cobra.Command{
		Use: "add PLAN --cron LINE", Short: "Run a plan afresh at each tick of a cron line",
		Long: `Queue a new run of a plan at each tick, ignoring earlier progress. A worker or a server must be up.
A tick is skipped if a run of the plan is under way or waits for you, or if nobody is up within an hour of it.`,
		Example: `  gatekeeper schedule add plan.md --cron "0 2 * * 1-5"
  gatekeeper schedule add plan.md --cron @daily --tz Europe/Berlin --repo origin`,
		Args: cobra.ExactArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			if timing.Cron == "" {
				return usagef(`say when, as in --cron "0 2 * * 1-5" for 02:00 on weekdays`)
			}
			if _, err := calendar.ParseCron(timing.Cron, timing.Zone); err != nil {
				return usageError{err}
			}
			if err := place.check(); err != nil {
				return usageError{err}
			}
			order := queue.OrderOf(options)
			order.Base = place.base
			added, err := queue.NewSchedules(p).Add(ctx, queue.PlanRef{Remote: place.remote, Plan: args[0]}, order, timing)
			if err != nil {
				return err
			}
			fleet, err := queue.ReadFleet(ctx, p.Registry())
			if err != nil {
				return fmt.Errorf("schedule %s is saved, but %w", added.ID, err)
			}
			schedule := summary.ScheduleOf(added, fleet.Unattended(&added.Job))
			if schedule.Warning != "" {
				a.err.Warning("the schedule is saved, but " + schedule.Warning)
			}
			if a.json {
				return a.out.JSON(schedule)
			}
			a.out.Line("Added schedule " + schedule.ID + " for " + schedule.Plan + ". Its first tick is at " + text.Date(schedule.NextTick) + ".")
			return nil
		}),
	}
	cmd.Flags().StringVar(&timing.Cron, "cron", "", "a cron `LINE`: minute, hour, day of month, month and day of week")
	cmd.Flags().StringVar(&timing.Zone, "tz", "", "the time `ZONE`, such as Europe/Berlin (default: this machine's)")
	launchFlags(cmd, &options.Launch, &timing.Until)
	place.bind(cmd, &options)
	return a.withJSON(cmd)
}

func (a *app) scheduleListCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "list", Short: "List every schedule, with its next tick and what came of its last",
		Example: "  gatekeeper schedule list", Args: cobra.NoArgs,
		RunE: anywhere(func(ctx context.Context, p *control.Project, _ []string) error {
			fleet, err := queue.ReadFleet(ctx, p.Registry())
			if err != nil {
				return err
			}
			all, err := queue.NewSchedules(p).List(ctx)
			if err != nil {
				return err
			}
			schedules := summary.SchedulesOf(fleet, all)
			if a.json {
				return a.out.JSON(map[string]any{"schedules": schedules})
			}
			view.Schedules(a.out, schedules)
			for _, s := range schedules {
				if s.Warning != "" {
					a.err.Warning("schedule " + s.ID + ": " + s.Warning)
				}
			}
			return nil
		}),
	})
}

func (a *app) scheduleRemoveCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "remove SCHEDULE", Short: "Remove a schedule, leaving the runs that it has queued",
		Example: "  gatekeeper schedule remove 4f2a9c1e", Args: cobra.ExactArgs(1),
		RunE: anywhere(func(ctx context.Context, p *control.Project, args []string) error {
			removed, err := queue.NewSchedules(p).Remove(ctx, args[0])
			if err != nil {
				return err
			}
			if a.json {
				return a.out.JSON(summary.ScheduleOf(removed, ""))
			}
			a.out.Line("Removed schedule " + removed.ID + " for " + removed.Job.Plan + ".")
			return nil
		}),
	})
}
