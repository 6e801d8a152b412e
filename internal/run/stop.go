package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/brief"
	"gatekeeper/internal/config"
	"gatekeeper/internal/notify"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// stopper explains a stop, and leaves the workspace in order for a person.
type stopper struct{ *session }

func (s stopper) words(action policy.Action, step *record.Step) *record.Stop {
	stopping := summary.Stopping{State: s.state(), Limits: s.loop.limits}
	if step != nil {
		stopping.Body, stopping.Tried = s.inputs.step(step).Body, brief.Tried(stopping.AttemptsAt(step))
	}
	stopping.OutlivedGates = action.Kind == policy.GiveUp && s.hasOutlivedGates()
	stop := stopping.Words(action)
	if stop == nil {
		return nil
	}
	masked := record.Stop{Cause: stop.Cause, Reason: stop.Reason, Details: slices.Clone(stop.Details), Next: stop.Next}
	s.evidence.mask.Hide(append(addresses(masked.Details), &masked.Reason)...)
	return &masked
}

// hasOutlivedGates reports whether the run keeps a detected gate whose manifest has gone.
func (s stopper) hasOutlivedGates() bool {
	detected, err := s.desk.env.Detect(s.ctx)
	return err == nil && slices.ContainsFunc(s.run().Gates, func(g record.Gate) bool {
		return g.Detected() && !slices.ContainsFunc(detected, func(d record.Gate) bool { return d.Name == g.Name })
	})
}

func (s stopper) giveUp(_ context.Context, action policy.Action, step *record.Step) (policy.Event, error) {
	s.lessons.learn(step, false)
	return policy.GaveUp{Stop: *s.words(action, step)}, nil
}

func (s stopper) stop(_ context.Context, action policy.Action, step *record.Step) (policy.Event, error) {
	failed := slices.Contains([]record.Cause{record.CauseAttempts, record.CauseEscalated, record.CauseReview}, action.Cause)
	if limits := s.loop.limits; failed && step != nil && s.state().LastAttempt(step).Outcome.Spent() &&
		(limits.Assess || limits.Replan) {
		s.planFile.startCheckpoint()
	}
	if run := s.run(); run.Aside != "" {
		s.journal.AddOnce(record.Warning("The run's commits are under the ref %s, and not on %s. `%s` takes them.",
			run.Aside, cmp.Or(run.Branch, "your HEAD"), summary.TakeCommits(run).Command))
	}
	s.leaveWorkspace(action.State.Finished())
	return policy.Stopped{Stop: s.words(action, step)}, nil
}

// leaveWorkspace gives the workspace the current step's files. If it cannot, the next process finds it
// as after a crash, and keeps whatever is there.
func (s stopper) leaveWorkspace(release bool) {
	if s.desk == nil {
		return
	}
	state := s.state()
	if a := state.OpenAttempt(); a != nil && a.Tree == "" && s.desk.ws.HoldsAttempt(markOf(s.session, a)) {
		return // It has the only copy of that attempt's work.
	}
	step := policy.Current(state.Steps)
	work, err := s.desk.workOf(step)
	if err == nil {
		err = s.desk.show(work, step)
	}
	if err == nil {
		err = s.desk.ws.Leave(release)
	}
	if err != nil {
		s.warn("The workspace could not be put in order: %v.", err)
	}
}

// notifyStop tells the user's channels that the run has stopped.
func notifyStop(s *session) {
	state := s.state()
	run := &state.Run
	if run.State == record.RunCancelled {
		return
	}
	done := 0
	for _, step := range state.Steps {
		if step.State == record.StepCompleted {
			done++
		}
	}
	body := []string{fmt.Sprintf("%d/%d steps completed in %s, cost %s (run %s, %s)",
		done, len(state.Steps), text.Duration(run.Elapsed), run.Usage.CostPhrase(), run.ID, cmp.Or(run.Branch, "detached HEAD"))}
	if run.Aside != "" {
		body = append(body, "Its commits wait under a ref: "+summary.TakeCommits(run).Command)
	}
	if run.Stop != nil {
		body = append(body, summary.StopLines(run.Stop)...)
	}
	if url := run.Delivery.URL; url != "" {
		body = append(body, url)
	}
	status := summary.StatusOf(run, state.Steps)
	if tally := status.ProofTally(); tally != "" {
		body = slices.Insert(body, 1, tally)
	}
	body = append(body, status.DoubtLines()...)
	for _, err := range notify.Send(s.ctx, s.inputs.config.Notify, run.Origin, notification(run, body)) {
		s.warn("A notification was not delivered: %v.", err)
	}
	_ = s.journal.Save() // The run's result stands, whatever becomes of the news of it.
}

// TellRefusal tells of a queued run that has failed to start, since nobody may be watching. It uses
// only the user's own notifications: the repository's config may be what was refused.
func TellRefusal(ctx context.Context, host Host, run *record.Run) {
	host.Observe(run.ID, summary.StoppedEvent(run))
	source, err := config.Read(host.Home.ConfigFile())
	if err != nil {
		return
	}
	settings, _ := config.Parse(source) // If it is broken, it has no notifications, and the refusal names it.
	for _, err := range notify.Send(ctx, settings.Notify, host.Home.DataDir, notification(run, summary.StopLines(run.Stop))) {
		host.Observe(run.ID, record.Warning("A notification was not delivered: %v.", err))
	}
}

func notification(run *record.Run, body []string) notify.Message {
	return notify.Message{
		Title: text.Line(fmt.Sprintf("gatekeeper %s: %s (%s)", run.State, run.Title, run.Plan), 200),
		Body:  text.Truncate(text.Clean(strings.Join(body, "\n")), 1500),
		RunID: run.ID, Plan: run.Plan, State: string(run.State),
	}
}
