package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Grace is how long an agent that has given its result has to exit.
const Grace = 5 * time.Second

// Watch follows one agent process, and stops it once it should not go on: it has used up its
// budget, it repeats a failing call, or it has given its result and does not exit. An adapter tells
// it what happens, from any goroutine.
type Watch struct {
	task   Task
	cancel context.CancelFunc

	mu      sync.Mutex
	usage   record.Usage
	repeats repeats
	// grace runs from the agent's result, and lingered says that it ran out.
	grace    *time.Timer
	lingered bool
	// Either of these says why the process was stopped.
	fault   *record.Fault
	failure string
}

// NewWatch returns a watch, and the context that it cancels to stop the process. Close it afterwards.
func NewWatch(ctx context.Context, task Task) (context.Context, *Watch) {
	ctx, cancel := context.WithCancel(ctx)
	return ctx, &Watch{task: task, cancel: cancel}
}

// Close releases the watch's context.
func (w *Watch) Close() {
	w.Working()
	w.cancel()
}

// Used takes all that the process has used so far.
func (w *Watch) Used(total record.Usage) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.usage = total
	if w.task.Used != nil {
		w.task.Used(total)
	}
	switch {
	case w.grace != nil: // It has finished, so stopping it would save nothing.
	case w.task.Budget > 0 && total.Cost() >= w.task.Budget:
		w.stop(&record.Fault{Kind: record.FaultBudget, Message: "the agent reached the cost cap"}, "")
	case w.task.TokenBudget > 0 && total.Tokens() >= w.task.TokenBudget:
		w.stop(&record.Fault{Kind: record.FaultBudget, Message: "the agent reached the token cap"}, "")
	}
}

// Called takes a tool call that has ended.
func (w *Watch) Called(call Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.repeats.add(call) >= MaxRepeats {
		const reason = "the agent was stopped after it repeated one failing call %d times: %s"
		w.stop(nil, fmt.Sprintf(reason, MaxRepeats, text.Line(call.Description, 200)))
	}
}

// Stop ends the process for a fault that only its adapter can see.
func (w *Watch) Stop(fault *record.Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stop(fault, "")
}

// stop keeps the first reason that it is given.
func (w *Watch) stop(fault *record.Fault, failure string) {
	if w.fault == nil && w.failure == "" {
		w.fault, w.failure = fault, failure
	}
	w.cancel()
}

// Finished says that the agent has given its result, good or bad, and starts its grace.
func (w *Watch) Finished() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.grace != nil {
		return
	}
	w.grace = time.AfterFunc(Grace, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.lingered = true
		w.cancel()
	})
}

// Working says that the agent is at work, so that any result that it gave was not its last.
func (w *Watch) Working() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.grace != nil {
		w.grace.Stop()
		w.grace = nil
	}
}

// Ending returns how a process ended. One that outstayed its result counts as having exited well.
func (w *Watch) Ending(end proc.Result) proc.Result {
	w.mu.Lock()
	defer w.mu.Unlock()
	timedOut := end.Ending == proc.TimedOut || end.Ending == proc.Idle
	if w.lingered || timedOut && w.grace != nil {
		return proc.Result{Ending: proc.Exited, Duration: end.Duration}
	}
	return end
}

// Conclude adds to a result what the process used, and why the watch stopped it, if it did.
func (w *Watch) Conclude(result Result) Result {
	w.mu.Lock()
	defer w.mu.Unlock()
	result.Usage = w.usage
	if w.fault == nil && w.failure == "" {
		return result
	}
	// Work that was paid for is not thrown away because its last response reached the cap.
	succeeded := !result.Interrupted && result.Failure == "" && result.Fault == nil
	if succeeded && w.fault != nil && w.fault.Kind == record.FaultBudget {
		return result
	}
	return Result{Fault: w.fault, Failure: w.failure, Refused: result.Refused, Usage: w.usage}
}
