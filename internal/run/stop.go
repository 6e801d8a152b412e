package run

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"gatekeeper/internal/notify"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// halt is a deliberate stop. It travels up as an error, and is shown as one if it comes before
// the run has started.
type halt struct {
	state record.RunState
	record.Stop
}

func (h *halt) Error() string { return strings.Join(StopLines(&h.Stop), "\n") }

// StopLines words a stop: its reason, its details, and the commands to type next.
func StopLines(stop *record.Stop) []string {
	lines := []string{stop.Reason}
	for _, detail := range stop.Details {
		lines = append(lines, "  "+detail)
	}
	width := 0
	for _, remedy := range stop.Next {
		if len(remedy.Command) < 45 {
			width = max(width, len(remedy.Command))
		}
	}
	for i, remedy := range stop.Next {
		if i == 0 {
			lines = append(lines, "Next:")
		}
		lines = append(lines, fmt.Sprintf("  %-*s  # %s", width, remedy.Command, remedy.Purpose))
	}
	return lines
}

func (s *session) pause(cause record.Cause, reason string, next ...record.Remedy) *halt {
	if len(next) == 0 {
		next = append(next, s.resumeRemedy("continue"))
	}
	return &halt{state: record.RunPaused, Stop: record.Stop{Cause: cause, Reason: reason, Next: next}}
}

func (s *session) fail(cause record.Cause, reason string, next ...record.Remedy) *halt {
	h := s.pause(cause, reason, next...)
	h.state = record.RunFailed
	return h
}

func (h *halt) with(details ...string) *halt {
	h.Details = append(h.Details, details...)
	return h
}

func (s *session) remedy(subcommand, purpose string) record.Remedy {
	return record.Remedy{Command: s.run.Command(subcommand), Purpose: purpose}
}

func (s *session) resumeRemedy(purpose string) record.Remedy { return s.remedy("resume", purpose) }

// stop records how the loop ended: complete if cause is nil.
func (s *session) stop(cause error) error {
	h, deliberate := errors.AsType[*halt](cause)
	switch {
	case cause == nil:
		h = &halt{state: record.RunCompleted}
	case !deliberate:
		h = s.fail(record.CauseError, cause.Error(), s.resumeRemedy("continue once that is put right"))
		// Each program has its own words for a full disk, so the disk itself is asked.
		if full := workspace.CheckDisk(s.ws.Repo.CommonDir, s.Home.DataDir); full != nil && full.Error() != h.Reason {
			h.Reason, h.Details = full.Error(), []string{cause.Error()}
		}
	}
	// A session that only steers a stopped run must not take the user's edits for the run's.
	if !s.clock.IsZero() {
		s.watchFrozen(!deliberate && cause != nil)
	}
	Halt(s.run, s.steps, h.state, &h.Stop)
	return s.saveAll(stoppedEvent(s.run))
}

// Halt puts a run and its steps into a state in which no process works on them.
func Halt(run *record.Run, steps []*record.Step, state record.RunState, stop *record.Stop) {
	run.State, run.Stop, run.Wait = state, stop, nil
	if state == record.RunCompleted {
		run.Stop = nil
	}
	for _, step := range steps {
		if step.State == record.StepRunning {
			step.State = record.StepPending
		}
	}
}

// Crashed is the stop of a run whose process died.
func Crashed(run *record.Run) *record.Stop {
	return &record.Stop{
		Cause: record.CauseCrashed, Reason: "the run was interrupted: its process died",
		Next: []record.Remedy{{Command: run.Command("resume"), Purpose: "continue; nothing was lost"}},
	}
}

func stoppedEvent(run *record.Run) record.Event {
	e := record.Event{Kind: record.EventRunStopped, Status: string(run.State), Text: "Run " + string(run.State)}
	if run.Stop != nil {
		lines := StopLines(run.Stop)
		e.Text, e.Details = e.Text+": "+lines[0], lines[1:]
	}
	return e
}

func (s *session) notify() {
	if s.run.State == record.RunCancelled {
		return
	}
	done := 0
	for _, step := range s.steps {
		if step.State == record.StepCompleted {
			done++
		}
	}
	body := []string{fmt.Sprintf("%d/%d steps completed in %s, cost %s (run %s, %s)",
		done, len(s.steps), text.Duration(s.run.Elapsed), s.run.Usage.CostPhrase(), s.run.ID, cmp.Or(s.run.Branch, "detached HEAD"))}
	if s.run.Stop != nil {
		body = append(body, StopLines(s.run.Stop)...)
	}
	if url := s.run.Delivery.URL; url != "" {
		body = append(body, url)
	}
	for _, err := range notify.Send(s.ctx, s.config.Notify, s.run.Origin, notification(s.run, body)) {
		s.warn("A notification was not delivered: %v.", err)
	}
	_ = s.announce() // The run's result stands, whatever becomes of the news of it.
}

func notification(run *record.Run, body []string) notify.Message {
	return notify.Message{
		Title: text.Line(fmt.Sprintf("gatekeeper %s: %s (%s)", run.State, run.Title, run.Plan), 200),
		Body:  text.Truncate(text.Clean(strings.Join(body, "\n")), 1500),
		RunID: run.ID, Plan: run.Plan, State: string(run.State),
	}
}
