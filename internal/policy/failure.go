package policy

import (
	"cmp"
	"slices"
	"time"

	"gatekeeper/internal/record"
)

const (
	firstBackoff   = 2 * time.Second
	longestBackoff = 10 * time.Minute
	// resetMargin allows for a clock that is ahead of the service's.
	resetMargin = 2 * time.Second
)

// afterFailure says what comes between a step's last attempt and its next, if anything does. Only
// this session's attempts can stop the run: to resume it is to ask for another try.
func afterFailure(s State, l Limits, step *record.Step) (Action, bool) {
	recent := s.recent(step)
	if n := len(recent); n > 0 && s.isUnwaitedFault(recent[n-1]) {
		return afterFault(s, l, step, recent), true
	}
	if s.Session.escalation != "" {
		return Action{Kind: GiveUp, Step: step.Key, Cause: record.CauseEscalated, Reason: s.Session.escalation}, true
	}
	last := &record.Attempt{}
	if tried := step.Own(recent); len(tried) > 0 {
		last = tried[len(tried)-1]
	}
	giveUp := func(cause record.Cause) (Action, bool) {
		return Action{Kind: GiveUp, Step: step.Key, Cause: cause}, true
	}
	switch {
	case last.Outcome == record.OutcomeUnreviewed:
		return pause(record.CauseReview, step), true
	case step.Phase != "":
		return Action{}, false
	case last.Outcome == record.OutcomeBlocked:
		return giveUp(record.CauseBlocked)
	case l.ReviewRounds > 0 && len(last.ReviewFindings()) > 0 && blockedReviews(recent) >= l.ReviewRounds:
		return giveUp(record.CauseReview)
	}
	if action, found := reconsider(s, l, step); found {
		return action, true
	}
	switch {
	case last.Outcome == record.OutcomeReplan && last.Seq > step.Advice.AnsweredAt:
		return giveUp(record.CauseReplan)
	case last.Outcome.Spent() && step.Attempts >= step.Allowance:
		return giveUp(record.CauseAttempts)
	case l.RetryDelay > 0 && last.Outcome.Spent() && !last.Outcome.Green() && last.Seq > s.Session.waitedFor:
		return beforeRetry(s, l, step, last), true
	}
	return Action{}, false
}

// beforeRetry waits twice as long after each failed attempt, and never past the run's deadline.
func beforeRetry(s State, l Limits, step *record.Step, last *record.Attempt) Action {
	delay := l.RetryDelay
	for range step.Attempts - 1 {
		delay = min(2*delay, max(longestBackoff, l.RetryDelay))
	}
	until := last.EndedAt.Add(delay)
	if deadline := s.Run.Options.Until; !deadline.IsZero() && until.After(deadline) {
		until = deadline
	}
	return Action{Kind: Wait, Step: step.Key, Until: until, Reason: "run.retry_delay asks for a pause between attempts"}
}

// isUnwaitedFault reports whether the run's very last attempt met a fault, which has not been waited out.
func (s State) isUnwaitedFault(a *record.Attempt) bool {
	return a.Outcome == record.OutcomeUnavailable && a.Seq == len(s.Attempts) && a.Seq > s.Session.waitedFor
}

func blockedReviews(attempts []*record.Attempt) (n int) {
	for _, a := range attempts {
		if len(a.ReviewFindings()) > 0 {
			n++
		}
	}
	return n
}

// reconsider acts on the triggers that have fired for a step.
func reconsider(s State, l Limits, step *record.Step) (Action, bool) {
	if !l.Assess && !l.Replan || step.Work == nil || step.Added != "" {
		return Action{}, false
	}
	triggers := Triggers(step, s.AttemptsAt(step), l.Thresholds)
	if len(triggers) == 0 {
		return Action{}, false
	}
	action := Action{Kind: TakeAdvice, Step: step.Key, Triggers: triggers}
	switch {
	case !l.Assess:
		action.Kind = Replan
	case step.Advice.Diagnosis == nil || step.Advice.DiagnosedAt != s.LastAttempt(step).Seq:
		action.Kind = Diagnose
	case l.Replan && step.Advice.Diagnosis.Recommendation == record.RecommendSplit:
		action.Kind = Replan
	}
	return action, true
}

// afterFault follows an attempt in which the agent could not work.
func afterFault(s State, l Limits, step *record.Step, recent []*record.Attempt) Action {
	last := recent[len(recent)-1]
	switch last.Fault.Kind {
	case record.FaultSetup:
		return pause(record.CauseAgent, step)
	case record.FaultBudget:
		// An agent may stop just short of the cost cap that it was given.
		caps := CapsOf(s, l, step)
		_, nearest := caps.Tightest()
		return pause(cmp.Or(caps.Reached(), nearest, record.CauseAgent), step)
	}
	until, worthWaiting := endOfWait(recent, l.MaxBackoff)
	if !worthWaiting {
		return pause(record.CauseAgent, step)
	}
	if deadline := s.Run.Options.Until; !deadline.IsZero() && until.After(deadline) {
		action := pause(record.CauseDeadline, step)
		action.Until = until
		return action
	}
	return Action{Kind: Wait, Step: step.Key, Until: until}
}

// endOfWait returns the service's own time of reset, or else backs off twice as long each time.
func endOfWait(attempts []*record.Attempt, maxBackoff time.Duration) (until time.Time, worthWaiting bool) {
	last := attempts[len(attempts)-1]
	if knowsReset(last) {
		return last.Fault.ResetAt.Add(resetMargin), true
	}
	var waited time.Duration
	delay := firstBackoff
	for _, earlier := range slices.Backward(attempts[:len(attempts)-1]) {
		if earlier.Outcome != record.OutcomeUnavailable || knowsReset(earlier) {
			break
		}
		waited += delay
		delay = min(2*delay, longestBackoff)
	}
	return last.EndedAt.Add(min(delay, maxBackoff-waited)), waited < maxBackoff
}

// knowsReset is false for a reset that has already passed, which would otherwise be retried at once.
func knowsReset(a *record.Attempt) bool {
	return a.Fault.Kind == record.FaultLimit && a.Fault.ResetAt.After(a.EndedAt)
}
