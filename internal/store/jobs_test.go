package store

import (
	"errors"
	"path/filepath"
	"testing"

	"gatekeeper/internal/record"
)

func TestAWorkerCannotReviveAJobThatWasWithdrawnOrReplaced(t *testing.T) {
	s, ctx := open(t, filepath.Join(t.TempDir(), "store.db")), t.Context()
	job := func(ticket string, state record.RunState) *record.Job {
		return &record.Job{RunID: "a", Origin: "/repo", Ticket: ticket, State: state}
	}
	for i, step := range []struct{ got, want error }{
		{s.AddJob(ctx, job("first", record.RunPending)), nil},
		{s.AddJob(ctx, job("second", record.RunPending)), ErrStale},
		{s.WithdrawJob(ctx, job("first", record.RunPaused)), nil},
		{s.UpdateJob(ctx, job("first", record.RunRunning)), ErrStale},
		{s.AddJob(ctx, job("second", record.RunPending)), nil},
		{s.UpdateJob(ctx, job("first", record.RunFailed)), ErrStale},
		{s.RemoveJob(ctx, job("first", record.RunRunning)), nil},
	} {
		if !errors.Is(step.got, step.want) {
			t.Errorf("step %d: got %v, want %v", i+1, step.got, step.want)
		}
	}
	if jobs, err := s.ActiveJobs(ctx); len(jobs) != 1 || jobs[0].Ticket != "second" {
		t.Errorf("got %v, %v", jobs, err)
	}
}
