package agent

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

func TestAWatchStopsAnAgentAtItsBudget(t *testing.T) {
	for name, c := range map[string]struct {
		task    Task
		stopped bool
	}{
		"no budget":      {Task{}, false},
		"within both":    {Task{Budget: 2.01, TokenBudget: 101}, false},
		"at the dollars": {Task{Budget: 2}, true},
		"at the tokens":  {Task{TokenBudget: 100}, true},
	} {
		used := record.Usage{InputTokens: 40, CacheReadTokens: 60, CostUSD: new(2.0)}
		var told record.Usage
		c.task.Used = func(total record.Usage) { told = total }
		ctx, watch := NewWatch(t.Context(), c.task)
		watch.Used(used)
		got := watch.Conclude(Result{Interrupted: ctx.Err() != nil})
		atBudget := got.Fault != nil && got.Fault.Kind == record.FaultBudget
		if atBudget != c.stopped || got.Interrupted || got.Usage != used || told != used {
			t.Errorf("%s: got %+v", name, got)
		}
		if finished := watch.Conclude(Result{FinalText: "Done."}); finished.Fault != nil {
			t.Errorf("%s: an agent that finished all the same got %+v", name, finished)
		}
		watch.Close()
	}
}

func TestAWatchStopsRepeatsButNotProgress(t *testing.T) {
	test := Call{Identity: "test", Description: "make test", Failed: true}
	for name, c := range map[string]struct {
		round   func(n int) []Call
		stopped bool
	}{
		"one failing call":       {func(int) []Call { return []Call{test} }, true},
		"two in turn":            {func(int) []Call { return []Call{test, {Identity: "lint", Failed: true}} }, true},
		"the same look between":  {func(int) []Call { return []Call{{Identity: "status"}, test} }, true},
		"a new edit between":     {func(n int) []Call { return []Call{{Identity: fmt.Sprint("edit", n)}, test} }, false},
		"different failures":     {func(n int) []Call { return []Call{{Identity: fmt.Sprint(n), Failed: true}} }, false},
		"polling that works":     {func(int) []Call { return []Call{{Identity: "poll"}} }, false},
		"a test that is flaking": {func(n int) []Call { return []Call{{Identity: "test", Failed: n%3 > 0}} }, false},
	} {
		ctx, watch := NewWatch(t.Context(), Task{})
		for n := range 2 * MaxRepeats {
			for _, call := range c.round(n) {
				watch.Called(call)
			}
		}
		got := watch.Conclude(Result{Interrupted: ctx.Err() != nil})
		if strings.HasSuffix(got.Failure, "15 times: make test") != c.stopped || got.Interrupted {
			t.Errorf("%s: got %+v", name, got)
		}
		watch.Close()
	}
}

func TestTheGraceRunsFromTheLastResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, watch := NewWatch(t.Context(), Task{})
		defer watch.Close()
		killed := proc.Result{Ending: proc.Cancelled, ExitCode: 130}
		watch.Finished()
		watch.Working()
		time.Sleep(2 * Grace)
		if ctx.Err() != nil || watch.Ending(killed).OK() {
			t.Error("an agent that went back to work was taken for finished")
		}
		watch.Finished()
		began := time.Now()
		<-ctx.Done()
		if time.Since(began) != Grace || !watch.Ending(killed).OK() {
			t.Errorf("after %s it ended as %+v", time.Since(began), watch.Ending(killed))
		}
	})
}
