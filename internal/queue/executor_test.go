package queue

import (
	"context"
	"errors"
	"testing"
)

// A restarted worker finds the workflows of the turns that it gave back when it stopped.
func TestATurnThatWasGivenBackIsNotReportedAsTakenAway(t *testing.T) {
	registry, job := queueOne(t)
	givenBack := turnAt(job)
	must(t, registry.Store.ReassignJob(t.Context(), job, ""))
	x := &executor{registry: registry, name: "one"}
	for range 300 {
		must(t, x.work(t.Context(), givenBack))
	}
}

func TestWorkEndsWhenItsTurnIsTakenAway(t *testing.T) {
	registry, job := queueOne(t)
	ctx, stop := whileHeld(t.Context(), registry.Store, turnAt(job))
	defer stop()
	must(t, registry.Store.ReassignJob(t.Context(), job, "two"))
	<-ctx.Done()
	if cause := context.Cause(ctx); !errors.Is(cause, errTakenAway) {
		t.Errorf("it ended with %v", cause)
	}
}
