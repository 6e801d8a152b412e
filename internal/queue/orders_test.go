package queue

import (
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// queueOne returns a real store with one queued run of a remote repository, and that run's job.
func queueOne(t *testing.T) (*control.Registry, *record.Job) {
	registry, err := control.OpenRegistry(t.Context(), config.HomeAt(t.TempDir()))
	must(t, err)
	t.Cleanup(registry.Close)
	ref := PlanRef{Remote: "file://" + t.TempDir(), Plan: "plan.md"}
	job, err := NewOrders(registry.Everywhere()).Start(t.Context(), ref, record.Order{Steps: 2})
	must(t, err)
	return registry, job
}

func TestAQueuedRunIsSavedAndChangesWithItsJob(t *testing.T) {
	registry, first := queueOne(t)
	p, ctx, id := registry.Everywhere(), t.Context(), first.RunID
	bothAre := func(want record.RunState) {
		t.Helper()
		r, err := registry.Store.Run(ctx, id)
		must(t, err)
		job, err := registry.Store.Job(ctx, id)
		must(t, err)
		if r.State != want || job.State != want || r.HasStarted() || job.Order.Steps != 2 {
			t.Fatalf("want both %s, and got %+v with %+v", want, r, job)
		}
	}
	bothAre(record.RunPending)

	if _, err := p.Steering().Steer(ctx, id, record.RequestSkip, nil); err == nil {
		t.Error("a step was skipped before the run had started")
	}
	_, err := p.Steering().Steer(ctx, id, record.RequestPause, nil)
	must(t, err)
	bothAre(record.RunPaused)

	_, err = NewOrders(p).Resume(ctx, id, record.Order{})
	must(t, err)
	bothAre(record.RunPending)

	_, err = p.Steering().Steer(ctx, id, record.RequestCancel, nil)
	must(t, err)
	bothAre(record.RunCancelled)
	if _, err := NewOrders(p).Resume(ctx, id, record.Order{}); err == nil {
		t.Error("a cancelled run was queued again")
	}
}
