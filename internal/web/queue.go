package web

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"gatekeeper/internal/calendar"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/web/page"
)

type queueRoutes struct{ backend }

func (h queueRoutes) route(mux *http.ServeMux, api huma.API) {
	mux.Handle("POST /schedules/{schedule}/remove", act(func(ctx context.Context, r *http.Request) (string, error) {
		_, err := h.schedules().Remove(ctx, r.PathValue("schedule"))
		return page.QueueURL, err
	}))
	route(api, "GET /api/queue", "getQueue", "List the workers, and the runs that are queued or in their hands", h.getQueue)
	route(api, "GET /api/schedules", "listSchedules", "List the schedules", h.listSchedules)
	route(api, "POST /api/schedules", "addSchedule", "Run a plan afresh at each tick of a cron line", h.postSchedule)
	route(api, "DELETE /api/schedules/{id}", "removeSchedule", "Remove a schedule", h.deleteSchedule)
}

func (h queueRoutes) readQueue(ctx context.Context) (summary.Queue, []summary.Schedule, error) {
	fleet, err := queue.ReadFleet(ctx, h.Registry)
	if err != nil {
		return summary.Queue{}, nil, err
	}
	schedules, err := h.schedules().List(ctx)
	return summary.QueueOf(fleet, fleet.Workers, fleet.Jobs), summary.SchedulesOf(fleet, schedules), err
}

func (h queueRoutes) loadQueue(r *http.Request) (page.Screen, error) {
	listed, schedules, err := h.readQueue(r.Context())
	return page.Queue(listed.Workers, paged(r, listed.Runs, rowsPerPage), schedules), err
}

func momentIn(value, zoneName string) (time.Time, error) {
	zone, err := calendar.Zone(zoneName)
	if err != nil {
		return time.Time{}, badField{err}
	}
	at, err := calendar.Moment(value, time.Now().In(zone))
	if err != nil {
		return at, badField{fmt.Errorf("cannot start at %q; %w", value, err)}
	}
	return at, nil
}

type queueList struct {
	summary.Queue
	Paged
}

func (h queueRoutes) getQueue(ctx context.Context, in *Paging) (list queueList, err error) {
	list.Queue, _, err = h.readQueue(ctx)
	list.Runs, list.Paged = pageOf(list.Runs, *in)
	return list, err
}

type scheduleList struct {
	Schedules []summary.Schedule `json:"schedules"`
	Paged
}

func (h queueRoutes) listSchedules(ctx context.Context, in *Paging) (list scheduleList, err error) {
	_, all, err := h.readQueue(ctx)
	list.Schedules, list.Paged = pageOf(all, *in)
	return list, err
}

// Placement is a plan, and where a new run of it works.
type Placement struct {
	RepositoryID string `json:"repositoryId"`
	PlanFilePath string `json:"planFilePath" minLength:"1" doc:"From the repository's root, or a whole path inside it."`
	Worktree     bool   `json:"worktree,omitempty" doc:"Work on a branch, in a worktree of its own."`
	Branch       string `json:"branch,omitempty" doc:"Work on this branch, making it if need be."`
	Base         string `json:"base,omitempty" doc:"In a remote repository, the branch to start from."`
	PullRequest  bool   `json:"pullRequest,omitempty" doc:"Work on a branch, then push it and open a pull request."`
	Follow       bool   `json:"follow,omitempty" doc:"The same, and then mend its failed checks and answer its review."`
}

func (p Placement) order(launch LaunchOptions) record.Order {
	order := launch.order()
	order.Worktree, order.Branch, order.Base = p.Worktree, p.Branch, p.Base
	order.PullRequest, order.Follow = p.PullRequest || p.Follow, p.Follow
	return order
}

type newSchedule struct {
	Placement
	Cron  string `json:"cron" doc:"Minute, hour, day of month, month and day of week."`
	Zone  string `json:"tz,omitempty" doc:"Such as Europe/Berlin. By default, the server's."`
	Until string `json:"until,omitempty" doc:"Pause each run at a time of day (07:00) or after a while (5h)."`
	LaunchOptions
}

type oneSchedule struct {
	Schedule summary.Schedule `json:"schedule"`
}

func (h queueRoutes) postSchedule(ctx context.Context, in *struct{ Body newSchedule }) (oneSchedule, error) {
	given := in.Body
	added, err := h.Queue.AddSchedule(ctx, given.RepositoryID, given.PlanFilePath,
		given.Placement.order(given.LaunchOptions), queue.Timing{Cron: given.Cron, Zone: given.Zone, Until: given.Until})
	if err != nil {
		return oneSchedule{}, err
	}
	fleet, err := queue.ReadFleet(ctx, h.Registry)
	return oneSchedule{summary.ScheduleOf(added, fleet.Unattended(&added.Job))}, err
}

func (h queueRoutes) deleteSchedule(ctx context.Context, in *ByID) (oneSchedule, error) {
	removed, err := h.schedules().Remove(ctx, in.ID)
	if err != nil {
		return oneSchedule{}, err
	}
	return oneSchedule{summary.ScheduleOf(removed, "")}, nil
}
