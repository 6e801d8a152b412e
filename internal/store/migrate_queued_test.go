package store

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"gatekeeper/internal/record"
)

const (
	remoteV3 = "example.com:app.git"
	// localJobV3 is a job as schema 3 had it. It takes a run's id, a state and a refusal.
	localJobV3 = `{"run":%q,"ticket":"T","state":%q,"refusal":%s,"queued_at":"2030-01-02T03:04:05Z","origin":"/repo",
		"machine":"here","checkout":"/worktree","clone":"c","plan":"plan.md","order":{"options":{"attempts":7}},
		"title":"It's a plan","branch":"work","steps":[
			{"key":0,"id":"one","position":1,"title":"One","state":"completed","commit":"abc"},
			{"key":0,"id":"two","position":2,"title":"Two","state":"pending"}]}`
	remoteJobV3 = `{"run":"remote","ticket":"T","state":"running","queued_at":"2030-01-02T03:04:05Z",
		"origin":"example.com:app.git","checkout":"example.com:app.git#work","clone":"remote-c","plan":"plan.md",
		"order":{"options":{}},"title":"plan.md","branch":"work"}`
)

// upgradeFrom3 opens a store that had a job in each state, a started run with its job, and a schedule.
func upgradeFrom3(d database) *Store {
	db, kind := d.raw(d.file)
	folder, _ := migrations()
	got(got(goose.NewProvider(kind, db, folder)).UpTo(d.Context(), 3))
	exec := func(statement string, args ...any) { got(db.ExecContext(d.Context(), statement, args...)) }
	for _, path := range []string{"/repo", remoteV3} {
		exec(`INSERT INTO repositories (id, path) VALUES ($1, $2)`, RepositoryID(path), path)
	}
	addJob := func(id, origin, state, detail string) {
		exec(`INSERT INTO jobs (run_id, repository_id, ticket, state, queued_at, detail) VALUES ($1, $2, 'T', $3, 1, $4)`,
			id, RepositoryID(origin), state, detail)
	}
	for _, state := range []string{"pending", "paused", "cancelled"} {
		addJob(state, "/repo", state, fmt.Sprintf(localJobV3, state, state, "null"))
	}
	for _, state := range []string{"failed", "completed"} {
		refusal := `{"cause":"checkout","reason":"the reason","details":["a detail"]}`
		addJob(state, "/repo", state, fmt.Sprintf(localJobV3, state, state, refusal))
	}
	addJob("remote", remoteV3, "running", remoteJobV3)
	addJob("started", "/repo", "pending", fmt.Sprintf(localJobV3, "started", "pending", "null"))
	exec(`INSERT INTO runs (id, repository_id, clone, checkout, plan, state, revision, updated_at, detail)
		VALUES ('started', $1, 'c', '/repo', 'plan.md', 'paused', 9, 1, '{"id":"started","state":"paused"}')`, RepositoryID("/repo"))
	exec(`INSERT INTO schedules (id, last_tick, detail) VALUES ('s', 1, $1)`,
		`{"id":"s","cron":"@daily","job":`+fmt.Sprintf(localJobV3, "", "", "null")+`}`)
	return d.open()
}

func TestSchema3sUnstartedJobsBecomeRuns(t *testing.T) {
	onBoth(t, func(d database) {
		s, ctx := upgradeFrom3(d), d.Context()
		for id, want := range map[string]string{
			"pending":   "pending",
			"remote":    "pending",
			"paused":    "paused: paused on request, before it started",
			"cancelled": "cancelled: cancelled on request, before it started",
			"failed":    "failed: it could not start: the reason",
			"completed": "completed: the reason",
		} {
			r := got(s.Run(ctx, id))
			standing := string(r.State)
			if r.Stop != nil {
				standing += ": " + r.Stop.Reason
			}
			if standing != want || r.HasStarted() || r.Branch != "work" {
				d.Errorf("%s is %q, want %q: %+v", id, standing, want, r)
			}
		}
		if stop := got(s.Run(ctx, "failed")).Stop; !slices.Equal(stop.Details, []string{"a detail"}) || len(stop.Next) != 1 {
			d.Errorf("the refusal is %+v", stop)
		}
		if r := got(s.Run(ctx, "remote")); r.Repository() != remoteV3 || r.Origin != "" {
			d.Errorf("the remote run is %+v", r)
		}

		r, queuedAt := got(s.Run(ctx, "pending")), time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
		if r.Title != "It's a plan" || !r.Worktree || r.Machine != "here" || !r.CreatedAt.Equal(queuedAt) {
			d.Errorf("the pending run is %+v", r)
		}
		if steps := got(s.Steps(ctx, r.ID)); len(steps) != 2 || steps[0].Commit != "abc" || steps[1].Key != 2 {
			d.Errorf("its steps are %+v", steps)
		}
		if job := got(s.Job(ctx, r.ID)); job.Order.Options.Attempts != 7 {
			d.Errorf("its job is %+v", job)
		}
		open := Filter{Checkout: "/repo", Clone: "c", Plan: "plan.md", Unstarted: true, Unfinished: true}
		if runs := got(s.Runs(ctx, open)); len(runs) != 3 {
			d.Errorf("%d runs can still start in the checkout, want 3", len(runs))
		}

		started := got(s.Runs(ctx, Filter{Started: true}))
		if len(started) != 1 || !started[0].HasStarted() || started[0].Revision != 9 || started[0].State != record.RunPaused {
			d.Errorf("the started runs are %+v", started)
		}
		schedule := got(s.Schedules(ctx))[0]
		if schedule.Cron != "@daily" || schedule.Job.Order.Options.Attempts != 7 ||
			schedule.Run.Title != "It's a plan" || len(schedule.Steps) != 2 || schedule.Steps[1].Key != 2 {
			d.Errorf("the schedule is %+v", schedule)
		}
	})
}
